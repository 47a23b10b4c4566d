#pragma once

#include <sys/types.h>

#include <string>

#include "base/file.h"
#include "format/framing.h"
#include "handoff/options.h"

namespace warpsight::collector {

// This process's .wst file.
class OutputFile {
 public:
  // Reads the environment and the current folder, so it belongs on the target's thread; touches no disk.
  explicit OutputFile(const handoff::Options& options);

  const format::Identity& identity() const { return identity_; }
  // Empty until the file has been created.
  std::string folder() const { return path_.substr(0, path_.rfind('/')); }
  // Creates the file on the first call. Errors are whole messages.
  Status append(std::string_view bytes);

 private:
  Status create();
  Status open(int flags);
  bool still_ours() const;

  format::Identity identity_;
  Result<std::string> folder_;  // empty for the next numbered one
  std::string base_;
  std::string name_;
  std::string path_;
  File file_;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace warpsight::collector
