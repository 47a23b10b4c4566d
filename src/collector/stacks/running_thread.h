#pragma once

#include <ctime>
#include <optional>

#include "collector/stacks/stack_reader.h"

namespace warpsight::collector {

// The clock of any thread's CPU time, from its system id.
inline clockid_t cpu_clock_of(u64 thread) { return static_cast<clockid_t>((~thread << 3) | 6); }

// Catches the registers and the stack of a thread while it runs, through a timer on its CPU clock.
//
// A signal sent by another thread would end a sleep early with EINTR. The signal of such a timer is raised
// only as the thread returns to user code, so it interrupts no system call. It is SIGURG, which does nothing
// by default, and it is used only while the program has no handler of its own for it.
class RunningThread {
 public:
  // Installs the handler. An error says why running threads cannot be caught here.
  static Status prepare();
  // False while that thread blocks the signal, which would then wait for its next ppoll or sigwait.
  static bool takes_signal(u64 thread);

  // Only one thread may make, use and destroy these.
  explicit RunningThread(u64 thread);
  RunningThread(const RunningThread&) = delete;
  RunningThread& operator=(const RunningThread&) = delete;
  ~RunningThread();

  // Asks for a catch, which comes at the kernel's next tick that finds the thread running.
  bool ask();
  void cancel();
  // What was caught, once. Valid until the next ask().
  std::optional<ThreadState> take();

  struct Slot;

 private:
  Slot* slot_ = nullptr;
  int timer_ = -1;
};

}  // namespace warpsight::collector
