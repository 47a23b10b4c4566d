#include "launch/injection.h"

#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "base/environment.h"
#include "base/file.h"
#include "base/strings.h"
#include "handoff/options.h"
#include "handoff/output_folder.h"

namespace warpsight::launch {
namespace {

namespace fs = std::filesystem;

void set(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

}  // namespace

Result<std::string> find_collector() {
  const std::string path = install_prefix() + "/lib/libwarpsight_cupti.so";
  if (::access(path.c_str(), R_OK) == 0) return path;
  return Error{"the collector " + path +
               " is missing. Keep bin/ and lib/ together, or build warpsight again with a CUDA toolkit."};
}

std::vector<std::string> inject(const std::string& collector, const Recording& recording,
                                const std::string& mailbox) {
  std::vector<std::string> warnings;
  for (const char* name : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    if (const auto other = variable(name); other && *other != collector) {
      warnings.push_back(std::string(name) + " named " + *other + ", which will not be loaded in this run.");
    }
    set(name, collector);
  }
  // Absolute, because the target may change its folder before it starts CUDA.
  std::error_code ignored;
  set(handoff::kOutputVariable, handoff::escape_output(fs::absolute(recording.folder(), ignored)));
  set(handoff::kRunIdVariable, format::to_hex(recording.run_id()));
  set(handoff::kFilePrefixVariable, recording.file_prefix());
  set(handoff::kMailboxVariable, mailbox);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  set(handoff::kLaunchTimeVariable, std::to_string(now.count()));
  return warnings;
}

bool has_injected_survivors() {
  // /proc shows the variables that a process started with, so the launcher does not find itself.
  const std::string mark = std::string(handoff::kLaunchTimeVariable) + "=" +
                           variable(handoff::kLaunchTimeVariable).value_or("") + '\0';
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (!parse_count(entry->path().filename().string())) continue;
    const auto variables = read_file(entry->path() / "environ");
    if (variables && variables->find(mark) != std::string::npos) return true;
  }
  return false;
}

}  // namespace warpsight::launch
