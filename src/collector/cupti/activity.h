#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "collector/collector.h"
#include "cupti/decoder.h"

namespace warpsight::collector::cupti {

// CUPTI's Activity API: which kinds of record are on, and the buffers that they arrive in.
class Activity {
 public:
  Activity(Collector& collector, const Functions& cupti) : collector_(collector), cupti_(cupti) {}

  CUptiResult start();
  // Records of peer copies make each kernel of a graph a tenth slower, so they wait until a call could lead
  // to one. `context` is the calling thread's, or null.
  void watch_for_peers(CUcontext context, bool call_reaches_peers) {
    if (!awaits_peers_.load(std::memory_order_acquire)) return;
    if (call_reaches_peers || (context != nullptr && context != first_context_.load())) {
      meet(call_reaches_peers, context);
    }
  }
  void flush(bool force);
  void decode(BufferPool::Filled buffer, Decoder& decoder, RowQueue& rows);
  // For good: kinds that are turned on again give wrong times.
  void stop();

 private:
  CUptiResult enable(CUpti_ActivityKind kind);
  void enable_optional(CUpti_ActivityKind kind, const char* what);
  [[gnu::cold]] void meet(bool call_reaches_peers, CUcontext context);

  void on_buffer_filled(CUcontext context, uint32_t stream, BufferPool::Filled buffer);
  void count_dropped(CUcontext context, uint32_t stream);
  template <class Visit>
  void for_each_record(BufferPool::Filled buffer, const Visit& visit);

  static void CUPTIAPI on_buffer_wanted(uint8_t** buffer, size_t* size, size_t* most_records);
  static void CUPTIAPI on_buffer_returned(CUcontext context, uint32_t stream, uint8_t* buffer, size_t,
                                          size_t used);

  // CUPTI's buffer callbacks carry no pointer. Set before they are registered.
  static inline Activity* instance_ = nullptr;

  Collector& collector_;
  const Functions& cupti_;
  const pid_t owner_ = ::getpid();
  std::atomic<bool> awaits_peers_{false};
  std::atomic<CUcontext> first_context_{nullptr};
  std::atomic<long> enabling_thread_{0};
  std::mutex kinds_mutex_;
  std::vector<CUpti_ActivityKind> enabled_;
  // Flushing from two threads is safe only from CUPTI 12.6 Update 2. No callback takes this lock.
  std::mutex flush_mutex_;
};

}  // namespace warpsight::collector::cupti
