#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "launch/group_witness.h"

namespace warpsight::launch {

// The program being recorded. It runs as if the launcher were not there: it has the launcher's streams,
// terminal, environment and signal settings, and gets each signal that is sent to the launcher, once.
class Target {
 public:
  struct Failure {
    int exit_code;  // a shell's: 127 if the command was not found, else 126
    std::string message;
  };

  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target();

  // Whether the program can be found and run, without running it.
  static std::optional<Failure> check(const std::string& program);

  std::optional<Failure> start(const std::vector<std::string>& command);
  pid_t pid() const { return pid_; }
  // The exit status, 128 + signal if it was killed; empty if it is still running after that time.
  std::optional<int> wait_for(Nanoseconds limit);

 private:
  void take_signals();
  void restore_signals();
  void pass_on(const siginfo_t& signal);

  pid_t pid_ = -1;
  bool holds_signals_ = false;
  sigset_t taken_{};
  sigset_t original_mask_{};
  struct sigaction original_child_action_ {};
  GroupWitness witness_;
};

}  // namespace warpsight::launch
