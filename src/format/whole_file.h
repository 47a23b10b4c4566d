#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/file.h"
#include "format/framing.h"

namespace warpsight::format {

// Readers see all of it or none, and any number of processes may write it at once.
inline Status write_whole_file(const std::string& path, std::string_view bytes) {
  const std::string draft = path + "." + to_hex(random_id()).substr(0, 8);
  const auto file = File::open(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return file.error();
  Status written = file->write(bytes);
  if (written && std::rename(draft.c_str(), path.c_str()) != 0) written = Error{errno_text(errno)};
  if (!written) ::unlink(draft.c_str());
  return written;
}

}  // namespace warpsight::format
