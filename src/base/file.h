#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "base/units.h"

namespace warpsight {

// The system's words for an errno value. Safe on any thread.
std::string errno_text(int code);

// Owns a file descriptor.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  // Close-on-exec is always added. Errors of this class hold the cause alone; callers name the file.
  static Result<File> open(const std::string& path, int flags);

  int descriptor() const { return descriptor_; }
  // Gives up the descriptor without closing it.
  int release() { return std::exchange(descriptor_, -1); }
  Result<u64> size() const;
  // Returns the number of bytes read, which is short only at the end of the file.
  Result<size_t> read_at(u64 offset, std::span<char> into) const;
  // Reads on to the end, or until it has more than `most` bytes.
  Result<std::string> read_rest(u64 most = ~u64{0}) const;
  Status write(std::string_view bytes) const;

 private:
  int descriptor_ = -1;
};

// Reads to the end, so it also works on files in /proc and /sys.
Result<std::string> read_file(const std::string& path);
// Its first bytes, or all that it has. It never waits for a pipe's writer.
Result<std::string> read_head(const std::string& path, size_t bytes);

// The folder that holds this program's bin/ and lib/.
std::string install_prefix();

}  // namespace warpsight
