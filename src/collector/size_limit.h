#pragma once

#include <string>

#include "base/units.h"

namespace warpsight::collector {

// Keeps a recording under --max-size by deleting its oldest rolled files.
class SizeLimit {
 public:
  // `name` begins the names of this process's files. The ranks of a job each get an equal share, and delete
  // only their own. Other processes have the whole in common.
  SizeLimit(u64 most_bytes, std::string name);

  // At which size a file should roll.
  u64 file_bytes() const { return file_bytes_; }
  // As the file `current` begins, it makes room for it.
  void make_room(const std::string& folder, const std::string& current);

 private:
  std::string name_;
  bool is_rank_ = false;
  u64 most_bytes_, file_bytes_;
};

}  // namespace warpsight::collector
