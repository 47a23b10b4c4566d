#pragma once

#include <atomic>

#include "collector/collector.h"
#include "collector/file_series.h"
#include "collector/guest_thread.h"
#include "collector/pacer.h"

namespace warpsight::collector {

// The writer thread: the one place where the rows of a process pass, and the only user of the disk.
class Recorder {
 public:
  explicit Recorder(Collector& collector);

  void start();
  // Completes the file as the process exits. It gives up rather than hold the exit for long.
  void finish();

 private:
  enum class Ending { exit, capture_over, cannot_write };

  void run();
  Ending record();
  void complete(Ending ending);
  // Returns the final watermark.
  Nanoseconds collect_the_rest(Ending ending);

  // Returns the time up to which the vendor has given back everything.
  Nanoseconds flush_vendor(bool force);
  void gather(bool at_checkpoint);
  void gather_thread(ThreadLog& log, bool at_checkpoint);
  void write_gathered();
  Status checkpoint(Nanoseconds complete_until, bool is_last = false);
  void tell_of_no_window();
  // Returns true when the last window has ended and its work is in.
  bool follow_windows(Nanoseconds complete_until);

  Collector& collector_;
  FileSeries files_;
  Pacer pacer_;
  GuestThread thread_;
  Event first_checkpoint_;
  std::atomic<bool> exiting_{false};
  // A sign of life, for the exiting thread.
  std::atomic<u64> steps_{0};

  RowQueue rows_;
  Capture::Progress windows_;
  Nanoseconds reported_window_end_ = 0;
  bool reported_capturing_ = false;
  Nanoseconds watermark_ = 0;
  Nanoseconds next_slow_round_ = 0;
  bool slow_round_ = true;
  bool has_new_rows_ = false;
};

}  // namespace warpsight::collector
