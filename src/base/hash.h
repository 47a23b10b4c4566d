#pragma once

#include <initializer_list>

#include "base/units.h"

namespace warpsight {

// Quick, and good enough to use as an identity among millions. Not for stored data: it may change.
inline u64 hash_of(std::initializer_list<u64> values) {
  u64 hash = 0x2545f4914f6cdd1d;
  for (const u64 value : values) {
    const auto product = static_cast<__uint128_t>(hash ^ value) * 0x9e3779b97f4a7c15;
    hash = static_cast<u64>(product >> 64) ^ static_cast<u64>(product);
  }
  return hash;
}

}  // namespace warpsight
