#include "collector/call_tracker.h"

#include <utility>

namespace warpsight::collector {
namespace {

struct Nesting {
  CallInProgress outermost;
  std::uint32_t correlation;
  unsigned depth;
  schema::Call row;
  CallStacks::Origin origin;

  bool is_inside(std::uint32_t id) const { return depth > 0 && correlation == id; }
};

struct ThreadCalls {
  Nesting nesting{};
  // A call inside another has an id of its own when the outer one runs the program's code, such as a host
  // function.
  Nesting interrupted{};
  Nanoseconds last_end = schema::kAbsent;  // absent if the last call was not recorded
};

// Out of line, or GCC asks the dynamic linker for the address again at each use.
[[gnu::noinline]] ThreadCalls& this_threads_calls() {
  constinit thread_local ThreadCalls calls;
  return calls;
}

void work_profiler_api(Collector& collector, Function::Effect effect) {
  if (collector.options.trigger != handoff::Trigger::profiler_api) return;
  // A second start, or a stop with no start, changes nothing.
  static std::mutex mutex;
  static bool holding = false;
  const std::lock_guard lock(mutex);
  if (effect == Function::Effect::starts_capture && !holding) {
    holding = collector.capture.hold(collector.clock.now());
  } else if (effect == Function::Effect::stops_capture && holding) {
    holding = false;
    collector.capture.release(collector.clock.now());
  }
}

schema::StringId name_of(Collector& collector, Function& function) {
  const schema::StringId known = function.name_id.load(std::memory_order_acquire);
  if (known != schema::StringId::absent) return known;
  function.kind = kind_of_call(function.name);
  return function.name_id = collector.strings.intern(function.name);
}

CallStacks::Origin origin_of(const Function& function, schema::StringId name, const void* kernel) {
  const CallKind kind = function.kind.load(std::memory_order_relaxed);
  const u64 depth = reinterpret_cast<u64>(__builtin_frame_address(0));
  const u64 site =
      hash_of({depth, static_cast<u64>(name), kind == CallKind::launch ? reinterpret_cast<u64>(kernel) : 0});
  return {kind, site, function.layer == schema::ApiLayer::runtime ? name : schema::StringId::absent};
}

}  // namespace

void enter_call(Collector& collector, Function& function, std::uint32_t correlation, const void* kernel) {
  ThreadCalls& calls = this_threads_calls();
  Nesting& nesting = calls.nesting;
  if (nesting.is_inside(correlation)) {
    ++nesting.depth;
    return;
  }
  if (function.effect != Function::Effect::none) work_profiler_api(collector, function.effect);
  const u64 wide = collector.correlations.widen(correlation);
  const Nanoseconds now = collector.clock.now();
  if (nesting.depth > 0) {
    calls.interrupted = nesting;
    calls.last_end = now;
  }
  nesting.outermost = {now, wide, collector.capture.admit_call(now, wide)};
  nesting.correlation = correlation;
  nesting.depth = 1;
  if (!nesting.outermost.captured || !collector.traces(handoff::Kind::api)) {
    calls.last_end = schema::kAbsent;
    return;
  }

  ThreadLog& log = collector.threads.mine();
  const schema::StringId name = name_of(collector, function);
  nesting.row = {now, schema::kAbsent, log.thread(), wide, name, function.layer};
  nesting.origin = origin_of(function, name, kernel);
  const Nanoseconds gap = calls.last_end <= now ? now - calls.last_end : schema::kAbsent;
  collector.stacks.on_entry(log.caller, nesting.origin, gap, nesting.row);
  nesting.outermost.start = nesting.row.start;
}

void mark_call_replayed() { this_threads_calls().nesting.row.flags |= schema::Call::kReplayed; }

const CallInProgress* call_in_progress(std::uint32_t correlation) {
  const Nesting& nesting = this_threads_calls().nesting;
  return nesting.is_inside(correlation) ? &nesting.outermost : nullptr;
}

void exit_call(Collector& collector, std::uint32_t correlation, u64 result) {
  ThreadCalls& calls = this_threads_calls();
  Nesting& nesting = calls.nesting;
  // The call during which tracing began has an exit and no entry.
  if (!nesting.is_inside(correlation) || --nesting.depth > 0) return;
  if (nesting.outermost.captured && collector.traces(handoff::Kind::api)) {
    calls.last_end = nesting.row.end = collector.clock.now();
    nesting.row.result = result;
    ThreadLog& log = collector.threads.mine();
    collector.stacks.on_exit(log.caller, nesting.origin, nesting.row);
    log.add(nesting.row);
  }
  if (calls.interrupted.depth > 0) nesting = std::exchange(calls.interrupted, {});
}

}  // namespace warpsight::collector
