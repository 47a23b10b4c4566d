#pragma once

#include <vector>

#include "base/units.h"

namespace warpsight::monitor {

// The union of intervals that come in any order, in bounded memory. A long kernel arrives after the short
// ones that it overlaps, so the past is kept, more coarsely with age. Only an interval that begins in such a
// coarse part is inexact, by at most 1/64 of its age.
class BusyUnion {
 public:
  void add(u64 start, u64 end);
  // All that ended by `complete_until` has been added.
  void settle(u64 complete_until);
  // Nothing more will overlap what has been added.
  void forget();
  // What the union has grown by since the last call.
  Nanoseconds take_growth();

 private:
  struct Piece {
    u64 start, end;
    Nanoseconds idle = 0;  // somewhere inside
  };

  void merge_added();
  void coarsen(u64 until);

  std::vector<Piece> added_, pieces_;  // the latter in order, and apart
  Nanoseconds growth_ = 0;
};

}  // namespace warpsight::monitor
