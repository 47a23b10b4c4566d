#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace warpsight {

std::string errno_text(int code) { return std::generic_category().message(code); }

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<File> File::open(const std::string& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return Error{errno_text(errno)};
  return File(descriptor);
}

Result<u64> File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) return Error{errno_text(errno)};
  return static_cast<u64>(status.st_size);
}

Result<size_t> File::read_at(u64 offset, std::span<char> into) const {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t count =
        ::pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<size_t>(count);
    } else if (errno != EINTR) {
      return Error{errno_text(errno)};
    }
  }
  return done;
}

Status File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EINTR) {
      return Error{errno_text(errno)};
    }
  }
  return {};
}

Result<std::string> File::read_rest(u64 most) const {
  std::string text;
  // Not on the stack: the collector reads files on its target's threads, whose stacks may be small.
  std::string block(16 * kKiB, '\0');
  while (text.size() <= most) {
    const ssize_t count = ::read(descriptor_, block.data(), block.size());
    if (count == 0) break;
    if (count > 0) {
      text.append(block.data(), static_cast<size_t>(count));
    } else if (errno != EINTR) {
      return Error{errno_text(errno)};
    }
  }
  return text;
}

Result<std::string> read_file(const std::string& path) {
  const auto file = File::open(path, O_RDONLY);
  if (!file) return file.error();
  return file->read_rest();
}

Result<std::string> read_head(const std::string& path, size_t bytes) {
  const auto file = File::open(path, O_RDONLY | O_NONBLOCK);
  if (!file) return file.error();
  std::string head(bytes, '\0');
  const auto count = file->read_at(0, head);
  if (!count) return count.error();
  head.resize(*count);
  return head;
}

std::string install_prefix() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
}

}  // namespace warpsight
