#pragma once

#include <atomic>

#include "monitor/file_strings.h"
#include "monitor/process_meter.h"

namespace warpsight::monitor {

// Reads what the files of one process have gained. It holds none open in between, so that --max-size frees
// their space, and a network file system shows their new ends.
class ProcessFollower {
 public:
  struct Part {
    std::string path;
    u64 size = 0;
  };
  using Parts = std::map<u64, Part>;  // by sequence number

  // `saw_beginning`: the folder was followed before this process came, so none of its files should be missed.
  ProcessFollower(const format::Id& id, Label job, bool saw_beginning, Ledger& ledger, const Say& say);

  // Fails if a file cannot be read now; the next call goes on from there.
  Status follow(const Parts& parts, const std::atomic<bool>& stop);

  bool is_finished() const { return has_trailer_; }
  const model::Process& process() const { return meter_.process(); }

 private:
  void move_to(u64 sequence, const std::string& path);
  Status read(const Part& part, const std::atomic<bool>& stop);
  bool read_chunk(format::Reader& reader, const format::Chunk& chunk);

  format::Id id_;
  bool saw_beginning_;
  const Say& say_;
  ProcessMeter meter_;
  std::optional<u64> sequence_;
  format::Position position_;
  FileStrings strings_;
  u64 size_read_ = 0;
  bool has_trailer_ = false, follows_gap_ = false, has_told_of_damage_ = false, has_told_of_gap_ = false;
};

}  // namespace warpsight::monitor
