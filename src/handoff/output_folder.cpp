#include "handoff/output_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/environment.h"
#include "base/file.h"
#include "base/strings.h"
#include "format/folder.h"
#include "handoff/job.h"

namespace warpsight::handoff {
namespace {

Error cannot_write(const std::string& folder, int code) {
  return {"cannot write to " + folder + ": " + errno_text(code) + ". Choose another folder with -o."};
}

Result<std::string> create_numbered(const std::filesystem::path& base) {
  // mkdir is exclusive, so two launchers never take the same number.
  for (u64 number = format::highest_recording_number(base / ".") + 1;; ++number) {
    std::string folder = format::numbered_recording(number);
    if (::mkdir((base / folder).c_str(), 0777) == 0) return folder;
    if (errno != EEXIST) return cannot_write("the current folder", errno);
  }
}

}  // namespace

Result<std::string> expand_output(const std::string& pattern) {
  return expand_name(pattern, "the output folder", static_cast<u64>(::getpid()));
}

Result<std::string> expand_name(const std::string& pattern, const std::string& subject, u64 pid) {
  std::string path;
  for (std::string_view rest = pattern; !rest.empty();) {
    size_t used = 2;
    if (!rest.starts_with('%')) {
      path += rest.front();
      used = 1;
    } else if (rest.starts_with("%%")) {
      path += '%';
    } else if (rest.starts_with("%p")) {
      path += std::to_string(pid);
    } else if (rest.starts_with("%h")) {
      path += host_name();
    } else if (rest.starts_with("%q{") && rest.find('}') != std::string_view::npos) {
      used = rest.find('}') + 1;
      const std::string name(rest.substr(3, used - 4));
      const auto value = variable(name.c_str());
      if (!value)
        return Error{join(
            {subject, " names the variable ", name, ", which is not set. Set it, or leave it out."}, "")};
      path += *value;
    } else {
      return Error{join(
          {subject, " '", pattern, "' has a % that is not %p, %h or %q{VAR}. Write %% for a percent sign."},
          "")};
    }
    rest.remove_prefix(used);
  }
  return path;
}

std::string escape_output(const std::string& path) {
  std::string pattern;
  for (const char c : path) pattern.append(c == '%' ? 2 : 1, c);
  return pattern;
}

Result<std::string> create_output(const std::string& base, const std::string& folder) {
  if (folder.empty()) return create_numbered(base);
  const std::filesystem::path path = std::filesystem::path(base) / folder;
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return cannot_write(folder, error.value());
  if (::access(path.c_str(), W_OK | X_OK) != 0) return cannot_write(folder, errno);
  return folder;
}

}  // namespace warpsight::handoff
