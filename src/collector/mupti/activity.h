#pragma once

#include <set>

#include "collector/collector.h"
#include "collector/guest_thread.h"
#include "collector/mupti/library.h"

namespace warpsight::collector::mupti {

// muPTI's Activity API: the kinds of record, the buffers that they arrive in, and the one flush.
//
// On SDK 4.3 a flush that is not forced can spin for ever, and a second one can hang. So muPTI delivers when
// it pleases, and is flushed once, at the end, on a thread that can be left behind.
class Activity {
 public:
  Activity(Collector& collector, const Library& mupti) : collector_(collector), mupti_(mupti) {}

  Status start();
  // In their order. They point into the buffer.
  std::vector<MUpti_Activity*> records_in(BufferPool::Filled buffer);

  void begin_last_flush();
  // Waits a moment. False once the flush has ended or has been given up, and before it.
  bool awaits_last_flush();
  bool is_flushed() const { return is_flushed_; }

 private:
  void enable_optional(MUpti_ActivityKind kind, const char* what);
  void on_buffer_filled(BufferPool::Filled buffer);
  void count_dropped(MUcontext context, uint32_t stream);

  static void on_buffer_wanted(uint8_t** buffer, size_t* size, size_t* most_records);
  static void on_buffer_returned(MUcontext context, uint32_t stream, uint8_t* buffer, size_t, size_t used);

  // muPTI's buffer callbacks carry no pointer. Set before they are registered.
  static inline Activity* instance_ = nullptr;

  Collector& collector_;
  const Library& mupti_;
  const pid_t owner_ = ::getpid();
  std::mutex names_mutex_;
  std::set<std::string, std::less<>> names_;
  GuestThread flusher_;
  bool is_flushing_ = false;
  std::atomic<bool> is_flushed_{false};
  std::atomic<Nanoseconds> last_sign_of_life_{0};
};

}  // namespace warpsight::collector::mupti
