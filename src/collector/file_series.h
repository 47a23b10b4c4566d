#pragma once

#include "collector/collector.h"
#include "collector/kept_strings.h"
#include "collector/output_file.h"
#include "collector/size_limit.h"
#include "collector/standing_rows.h"
#include "format/writer.h"

namespace warpsight::collector {

// What the writer thread writes to: one file, or with --max-size a series of files that each read alone.
class FileSeries {
 public:
  explicit FileSeries(Collector& collector);

  const std::string& name() const { return file_.name(); }
  // For another thread, which wants to know why this one is slow.
  bool is_at_disk() const { return at_disk_; }

  // Empties `rows`.
  void write(RowQueue& rows);
  // Whether the next checkpoint begins a new file.
  bool is_full() const { return rolling_ && file_.bytes() >= rolling_->full_at; }
  // Puts all on the disk. The last one ends the file.
  Status checkpoint(Nanoseconds complete_until, bool is_last);

 private:
  struct Rolling {
    SizeLimit limit;
    KeptStrings strings;
    StandingRows standing;
    u64 full_at = 0;
  };

  void begin_file();
  Status roll(Nanoseconds complete_until);
  Status flush(Nanoseconds complete_until);
  void add(RowQueue& rows, bool are_new);

  Collector& collector_;
  OutputFile file_;
  std::optional<format::Writer> writer_;
  std::optional<Rolling> rolling_;
  u64 dropped_ = 0, dropped_before_file_ = 0;
  std::atomic<bool> at_disk_{false};
};

}  // namespace warpsight::collector
