#pragma once

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "base/units.h"

namespace warpsight::collector {

// The correlation ids of replayed launches, until their kernels' records arrive.
class Replays {
 public:
  void add(u64 correlation) {
    const std::lock_guard lock(mutex_);
    pending_.insert(correlation);
    any_ = true;
  }

  bool take(u64 correlation) {
    if (!any_) return false;
    const std::lock_guard lock(mutex_);
    return pending_.erase(correlation) > 0;
  }

 private:
  std::atomic<bool> any_{false};
  std::mutex mutex_;
  std::unordered_set<u64> pending_;
};

}  // namespace warpsight::collector
