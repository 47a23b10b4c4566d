#include "cupti/activity.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "collector/vendor_buffers.h"

namespace warpsight::collector::cupti {
namespace {

using handoff::Kind;

// Newer than the oldest headers that we build with.
constexpr auto kPerThreadBuffers = static_cast<CUpti_ActivityAttribute>(9);
// Left to itself, CUPTI's thread wakes for every full buffer and holds up graph launches. The writer flushes
// more often than this, unless the disk stalls it.
constexpr uint32_t kOwnFlushPeriodMs = 1000;

}  // namespace

CUptiResult Activity::start() {
  instance_ = this;
  cupti_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  if (cupti_.version >= kCupti12_8) {
    uint8_t on = 1;
    size_t size = sizeof on;
    cupti_.set_attribute(kPerThreadBuffers, &size, &on);
  }
  CUptiResult result = cupti_.register_buffer_callbacks(on_buffer_wanted, on_buffer_returned);
  if (result != CUPTI_SUCCESS) return result;
  cupti_.flush_period(kOwnFlushPeriodMs);
  if (collector_.options.latency && (result = cupti_.enable_latency(1)) != CUPTI_SUCCESS) {
    collector_.notice(schema::Severity::loss, "kind-refused",
                      "CUPTI refused --latency: " + cupti_.describe(result) + ".");
  }

  std::vector<CUpti_ActivityKind> kinds{CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT,
                                        CUPTI_ACTIVITY_KIND_STREAM};
  const bool kernels = collector_.traces(Kind::kernel);
  if (kernels) kinds.push_back(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  // With kernels alone, CUPTI 13.0 leaks device memory on graphs that copy, and then loses all timestamps.
  if (kernels || collector_.traces(Kind::copy) || collector_.traces(Kind::memset)) {
    kinds.insert(kinds.end(), {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET});
    awaits_peers_ = true;
  }
  if (kernels && collector_.options.whole_graphs) kinds.push_back(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  for (const CUpti_ActivityKind kind : kinds) {
    if ((result = enable(kind)) != CUPTI_SUCCESS) return result;
  }

  // Few programs have such launches, and each further kind can cost every launch something.
  if (collector_.traces(Kind::api) && collector_.options.all_calls) {
    enable_optional(CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API, "the driver's own launches");
  }
  if (collector_.options.unified_memory)
    enable_optional(CUPTI_ACTIVITY_KIND_MEMORY2, "__managed__ variables");
  if (collector_.traces(Kind::overhead)) {
    enable_optional(CUPTI_ACTIVITY_KIND_OVERHEAD, "its own overhead");
    // The overhead records leave out what the driver compiles while it loads a kernel on first use. Before
    // 12.4 these do not say which thread waited.
    if (cupti_.version >= kCupti12_4) enable_optional(CUPTI_ACTIVITY_KIND_JIT, "compiling at run time");
  }
  return CUPTI_SUCCESS;
}

CUptiResult Activity::enable(CUpti_ActivityKind kind) {
  const CUptiResult result = cupti_.enable(kind);
  if (result == CUPTI_SUCCESS) enabled_.push_back(kind);
  return result;
}

void Activity::enable_optional(CUpti_ActivityKind kind, const char* what) {
  if (const CUptiResult result = enable(kind); result != CUPTI_SUCCESS) {
    collector_.notice(schema::Severity::loss, "kind-refused",
                      "CUPTI refused to record " + std::string(what) + ": " + cupti_.describe(result) + ".");
  }
}

void Activity::meet(bool call_reaches_peers, CUcontext context) {
  CUcontext first = nullptr;
  if (!call_reaches_peers && (first_context_.compare_exchange_strong(first, context) || first == context))
    return;
  // Should CUPTI call the driver meanwhile, this thread comes here again.
  if (enabling_thread_ == ::syscall(SYS_gettid)) return;
  // Other threads that meet a peer wait here, so that none copies before the kind is on.
  const std::lock_guard lock(kinds_mutex_);
  if (!awaits_peers_) return;
  enabling_thread_ = ::syscall(SYS_gettid);
  enable_optional(CUPTI_ACTIVITY_KIND_MEMCPY2, "copies between GPUs");
  awaits_peers_ = false;
}

void Activity::on_buffer_wanted(uint8_t** buffer, size_t* size, size_t* most_records) {
  lend_buffer(instance_->collector_, buffer, size, most_records);
}

void Activity::on_buffer_returned(CUcontext context, uint32_t stream, uint8_t* buffer, size_t, size_t used) {
  if (instance_->owner_ != ::getpid()) return;
  as_guest([&] { instance_->on_buffer_filled(context, stream, {buffer, used}); });
}

void Activity::on_buffer_filled(CUcontext context, uint32_t stream, BufferPool::Filled buffer) {
  take_back_buffer(collector_, buffer, [&] {
    for_each_record(buffer, [&](const CUpti_Activity&) { ++collector_.dropped_records; });
  });
  if (context != nullptr) count_dropped(context, stream);
}

void Activity::count_dropped(CUcontext context, uint32_t stream) {
  size_t dropped = 0;
  if (cupti_.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS)
    collector_.dropped_records += dropped;
}

template <class Visit>
void Activity::for_each_record(BufferPool::Filled buffer, const Visit& visit) {
  if (buffer.empty()) return;
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = cupti_.next_record(buffer.data(), buffer.size(), &record)) == CUPTI_SUCCESS)
    visit(*record);
  // The rest of the buffer cannot be read; it held at least this one.
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) ++collector_.dropped_records;
}

void Activity::flush(bool force) {
  const std::lock_guard lock(flush_mutex_);
  cupti_.flush_all(force ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  count_dropped(nullptr, 0);
}

void Activity::decode(BufferPool::Filled buffer, Decoder& decoder, RowQueue& rows) {
  for_each_record(buffer, [&](const CUpti_Activity& record) { decoder.decode(record, rows); });
}

void Activity::stop() {
  const std::lock_guard lock(kinds_mutex_);
  awaits_peers_ = false;
  for (const CUpti_ActivityKind kind : enabled_) cupti_.disable(kind);
}

}  // namespace warpsight::collector::cupti
