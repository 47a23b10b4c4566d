#pragma once

#include <cstdint>

#include "collector/collector.h"

namespace warpsight::collector {

// What a back end knows about one API function.
struct Function {
  enum class Effect { none, starts_capture, stops_capture };

  std::atomic<schema::StringId> name_id{schema::StringId::absent};  // numbered at its first call
  std::atomic<CallKind> kind{CallKind::other};                      // found then too
  const char* name = nullptr;
  schema::ApiLayer layer = schema::ApiLayer::absent;
  Effect effect = Effect::none;
};

// The outermost call that a thread is in.
struct CallInProgress {
  Nanoseconds start;
  u64 correlation;
  bool captured;  // it began inside a capture window
};

// Turns the vendor's entry and exit callbacks into Call rows. A runtime call and the driver calls inside it
// share a correlation id, and become one row.
// `kernel` is any pointer that tells a launch's kernel from others; it is not read.
void enter_call(Collector& collector, Function& function, std::uint32_t correlation, const void* kernel);
void exit_call(Collector& collector, std::uint32_t correlation, u64 result);
// The call that this thread is in is slowed by reading counters.
void mark_call_replayed();
// Null unless the calling thread has entered that call and not left it.
const CallInProgress* call_in_progress(std::uint32_t correlation);

}  // namespace warpsight::collector
