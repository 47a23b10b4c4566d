#pragma once

#include <algorithm>
#include <span>

#include "model/time.h"

// A collective ends at once on all its GPUs, however long each has waited in it. Recordings name no
// communicator, so that is how its kernels are matched.
namespace warpsight::model {

struct Collective {
  size_t name = 0;  // a hash
  u64 start = 0, end = 0;

  Nanoseconds length() const { return end - start; }
  // By how much the ends of its kernels may differ.
  Nanoseconds slack() const { return 30 * kMicrosecond + length() / 100; }
};

// The one of that name whose end is nearest, if it is near enough. `by_end` may hold a type derived from it.
template <class Entry>
const Entry* find_match(std::span<const Entry> by_end, const Collective& wanted) {
  const auto distance = [&](const Entry& one) {
    return std::max(one.end, wanted.end) - std::min(one.end, wanted.end);
  };
  const Entry* nearest = nullptr;
  for (auto one = std::partition_point(by_end.begin(), by_end.end(),
                                       [&](const Entry& e) { return e.end + wanted.slack() < wanted.end; });
       one != by_end.end() && one->end <= wanted.end + wanted.slack(); ++one) {
    if (one->name == wanted.name && (nearest == nullptr || distance(*one) < distance(*nearest)))
      nearest = &*one;
  }
  return nearest;
}

}  // namespace warpsight::model
