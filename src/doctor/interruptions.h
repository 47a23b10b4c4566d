#pragma once

#include <csignal>

namespace warpsight::doctor {

// While it lives, Ctrl-C and its like do not end the process: they are held for came(), and then dropped.
class Interruptions {
 public:
  Interruptions();
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions();

  bool came();

 private:
  sigset_t held_{}, original_mask_{};
  bool came_ = false;
};

}  // namespace warpsight::doctor
