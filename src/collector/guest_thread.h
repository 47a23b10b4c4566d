#pragma once

#include <functional>

#include "base/result.h"
#include "base/units.h"
#include "collector/event.h"

namespace warpsight::collector {

// A thread of ours in the target. It receives none of the target's signals, and nobody waits for it forever.
// The object must outlive the thread.
class GuestThread {
 public:
  // `body` must not throw. The name has at most 15 characters.
  Status start(const char* name, std::function<void()> body);
  // False if it has not ended in that time.
  bool wait_for_end(Nanoseconds limit);

  // How many are running. A forked child has none, and must say so.
  static u64 count() { return count_; }
  static void forget_all() { count_ = 0; }

 private:
  static inline std::atomic<u64> count_{0};

  std::function<void()> body_;
  std::atomic<bool> running_{false};
  Event ended_;
};

}  // namespace warpsight::collector
