#include "collector/mupti/activity.h"

#include "collector/mupti/decoder.h"
#include "collector/vendor_buffers.h"

namespace warpsight::collector::mupti {
namespace {

using handoff::Kind;

constexpr Nanoseconds kLongestSilentFlush = 5 * kSecond;

}  // namespace

Status Activity::start() {
  instance_ = this;
  const auto refusal = [&](MUptiResult result) {
    return Error{"muPTI (" + mupti_.path + ") cannot trace here: " + mupti_.describe(result) +
                 ". It may not fit this driver: `warpsight doctor` shows both."};
  };
  MUptiResult result = mupti_.register_buffer_callbacks(on_buffer_wanted, on_buffer_returned);
  if (result != MUPTI_SUCCESS) return refusal(result);
  if (collector_.options.latency &&
      (mupti_.enable_latency == nullptr || mupti_.enable_latency(1) != MUPTI_SUCCESS)) {
    collector_.set_property(schema::property::kLatency, "0");
    collector_.notice(schema::Severity::loss, "kind-refused", "this muPTI does not offer --latency.");
  }
  if (collector_.traces(Kind::kernel)) {
    if (mupti_.enable_launch_attributes != nullptr) mupti_.enable_launch_attributes(1);
    // The second may make kernels run one at a time.
    if (mupti_.enable(MUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != MUPTI_SUCCESS) {
      if ((result = mupti_.enable(MUPTI_ACTIVITY_KIND_KERNEL)) != MUPTI_SUCCESS) return refusal(result);
      collector_.notice(
          schema::Severity::note, "kernels-serialised",
          "muPTI refused to trace concurrent kernels, so tracing may have kept them from overlapping.");
    }
  }
  if (collector_.traces(Kind::copy)) enable_optional(MUPTI_ACTIVITY_KIND_MEMCPY, "copies");
  if (collector_.traces(Kind::memset)) enable_optional(MUPTI_ACTIVITY_KIND_MEMSET, "memsets");
  if (collector_.traces(Kind::sync)) enable_optional(MUPTI_ACTIVITY_KIND_SYNCHRONIZATION, "waits");
  // Whether callbacks will come is not known yet, and these stand in for them if none does.
  if (collector_.traces(Kind::api)) {
    mupti_.enable(MUPTI_ACTIVITY_KIND_RUNTIME);
    mupti_.enable(MUPTI_ACTIVITY_KIND_DRIVER);
  }
  return {};
}

void Activity::enable_optional(MUpti_ActivityKind kind, const char* what) {
  if (const MUptiResult result = mupti_.enable(kind); result != MUPTI_SUCCESS) {
    collector_.notice(schema::Severity::loss, "kind-refused",
                      "muPTI refused to record " + std::string(what) + ": " + mupti_.describe(result) + ".");
  }
}

void Activity::on_buffer_wanted(uint8_t** buffer, size_t* size, size_t* most_records) {
  lend_buffer(instance_->collector_, buffer, size, most_records);
}

void Activity::on_buffer_returned(MUcontext context, uint32_t stream, uint8_t* buffer, size_t, size_t used) {
  Activity& self = *instance_;
  if (self.owner_ != ::getpid()) return;
  as_guest([&] {
    // What SDK 4.3 gives back during its own teardown can be damaged, so it is not read.
    if (!self.collector_.recording()) return take_back_buffer(self.collector_, {buffer, used}, [] {});
    self.on_buffer_filled({buffer, used});
    if (context != nullptr) self.count_dropped(context, stream);
  });
}

void Activity::on_buffer_filled(BufferPool::Filled buffer) {
  last_sign_of_life_ = steady_now();
  size_t records = 0;
  MUpti_Activity* record = nullptr;
  // Kernels' names may not outlast this callback, so the records are pointed to copies.
  for (const std::lock_guard lock(names_mutex_);
       !buffer.empty() && mupti_.next_record(buffer.data(), buffer.size(), &record) == MUPTI_SUCCESS;
       ++records) {
    if (!is_kernel(*record)) continue;
    const char*& name = reinterpret_cast<MUpti_ActivityKernel6*>(record)->name;
    if (name == nullptr) continue;
    const auto known = names_.find(std::string_view(name));
    name = (known != names_.end() ? known : names_.emplace(name).first)->c_str();
  }
  take_back_buffer(collector_, buffer, [&] { collector_.dropped_records += records; });
}

void Activity::count_dropped(MUcontext context, uint32_t stream) {
  size_t dropped = 0;
  if (mupti_.dropped_records != nullptr && mupti_.dropped_records(context, stream, &dropped) == MUPTI_SUCCESS)
    collector_.dropped_records += dropped;
}

std::vector<MUpti_Activity*> Activity::records_in(BufferPool::Filled buffer) {
  std::vector<MUpti_Activity*> records;
  if (buffer.empty()) return records;
  MUpti_Activity* record = nullptr;
  MUptiResult result = MUPTI_SUCCESS;
  while ((result = mupti_.next_record(buffer.data(), buffer.size(), &record)) == MUPTI_SUCCESS)
    records.push_back(record);
  // The rest of the buffer cannot be read; it held at least this one.
  if (result != MUPTI_ERROR_MAX_LIMIT_REACHED) ++collector_.dropped_records;
  return records;
}

void Activity::begin_last_flush() {
  last_sign_of_life_ = steady_now();
  is_flushing_ = static_cast<bool>(flusher_.start("warpsight-flush", [this] {
    Calls::ignore_this_thread();
    if (mupti_.flush_all(MUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != MUPTI_SUCCESS) return;
    count_dropped(nullptr, 0);
    is_flushed_ = true;
  }));
}

bool Activity::awaits_last_flush() {
  is_flushing_ = is_flushing_ && !flusher_.wait_for_end(20 * kMillisecond) &&
                 steady_now() < last_sign_of_life_ + kLongestSilentFlush;
  return is_flushing_;
}

}  // namespace warpsight::collector::mupti
