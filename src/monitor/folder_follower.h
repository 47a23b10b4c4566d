#pragma once

#include "monitor/process_follower.h"

namespace warpsight::monitor {

// Follows one recording, whose processes and files come and go, and which may itself vanish and return.
class FolderFollower {
 public:
  // `say` must outlive it.
  FolderFollower(std::string folder, Label job, Ledger& ledger, const Say& say)
      : folder_(std::move(folder)), job_(std::move(job)), ledger_(ledger), say_(say) {}

  // Adds to the ledger what is new. It returns early when `stop` is set.
  void follow(const std::atomic<bool>& stop);
  bool has_processes() const { return !processes_.empty(); }

 private:
  struct KnownFile {
    u64 inode = 0, size = 0;
    std::optional<format::Identity> identity;
    bool is_unreadable = false;
  };
  struct KnownProcess {
    ProcessFollower follower;
    u64 last_seen = 0;  // a round
    u64 failures = 0;   // in a row
  };

  Status list_files();
  Status list_folder(const std::string& folder, std::map<std::string, KnownFile>& files);
  KnownFile examine(const std::string& path, u64 inode, u64 size);
  void forget_processes();
  void report_state(bool is_readable);

  std::string folder_;
  Label job_;
  Ledger& ledger_;
  const Say& say_;
  std::map<std::string, KnownFile> files_;
  std::map<format::Id, KnownProcess> processes_;
  u64 round_ = 0;
  bool was_readable_ = true, has_told_of_repeats_ = false;
};

}  // namespace warpsight::monitor
