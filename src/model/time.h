#pragma once

#include "schema/table.h"

namespace warpsight::model {

using schema::kAbsent;

// Vendors give 0 or a value with the top bit set for a time that they failed to take.
inline constexpr bool is_time(u64 time) { return time != 0 && time < (u64{1} << 63); }

inline constexpr bool is_interval(u64 start, u64 end) {
  return is_time(start) && is_time(end) && start <= end;
}

// From `from` up to, but without, `to`.
struct TimeWindow {
  u64 from = 0;
  u64 to = kAbsent;

  bool contains(u64 time) const { return from <= time && time < to; }
  // For one that counts from `origin`.
  TimeWindow on_clock(u64 origin) const { return {origin + from, to == kAbsent ? kAbsent : origin + to}; }
};

}  // namespace warpsight::model
