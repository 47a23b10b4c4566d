#pragma once

#include "analysis/busy_time.h"

namespace warpsight::analysis {

// How one GPU's kernels divide into computing and collectives. They are added in order of their starts.
struct Communication {
  BusyTime computing, communicating, either;
  u64 collectives = 0;

  void add(u64 start, u64 end, bool is_collective) {
    (is_collective ? communicating : computing).add(start, end);
    either.add(start, end);
    collectives += is_collective ? 1 : 0;
  }
  Nanoseconds overlap() const { return computing.busy + communicating.busy - either.busy; }
  Nanoseconds exposed() const { return either.busy - computing.busy; }
};

}  // namespace warpsight::analysis
