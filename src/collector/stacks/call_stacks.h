#pragma once

#include <memory>
#include <mutex>

#include "collector/stacks/calling_thread.h"
#include "collector/stacks/host_sampler.h"
#include "collector/stacks/stack_reader.h"

namespace warpsight::collector {

// Fills in the stack and the readings of calls, on the threads that make them.
class CallStacks {
 public:
  // What is known of a call without a stack.
  struct Origin {
    CallKind kind;
    u64 site;  // a hash of the function, the kernel and the depth of the stack
    schema::StringId runtime_function;
  };

  explicit CallStacks(Collector& collector) : collector_(collector), table_(collector) {}

  // Before the first call is traced.
  void start();

  // `call.start` is the time now, and is moved past any work done here. `gap` is the time since the thread's
  // last recorded call, or absent.
  void on_entry(CallingThread& thread, const Origin& origin, Nanoseconds gap, schema::Call& call);
  void on_exit(CallingThread& thread, const Origin& origin, schema::Call& call);

 private:
  void meet(CallingThread& thread);
  u64 take_stack(CallingThread& thread, const Origin& origin);

  Collector& collector_;
  std::optional<PythonInterpreter> python_;
  FrameTable table_;
  std::atomic<bool> started_{false};
  bool takes_stacks_ = false;
  std::mutex reader_mutex_;
  std::unique_ptr<StackReader> reader_;
  std::vector<char> stack_copy_;
  std::unique_ptr<HostSampler> sampler_;
};

}  // namespace warpsight::collector
