#include "doctor/cost_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <chrono>
#include <filesystem>

#include "base/environment.h"
#include "base/strings.h"

namespace warpsight::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::hours kRetryAfter(24);

std::string cache_folder() {
  // The XDG specification has a relative path ignored.
  if (const auto cache = variable("XDG_CACHE_HOME"); cache && cache->starts_with('/'))
    return *cache + "/warpsight";
  const auto home = variable("HOME");
  return home ? *home + "/.cache/warpsight" : "";
}

std::string entry_name(const CostSubject& subject) {
  const auto release = read_file("/sys/module/nvidia/version");
  std::string name = fmt::format("{:.64}-{:.64}-driver{:.16}-cuda{}-cupti{}-{}.costs", subject.host,
                                 subject.gpu_name, release ? join(split(*release, "\n"), "") : "",
                                 subject.cuda_version, subject.cupti_version, WARPSIGHT_VERSION);
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; };
  std::replace_if(name.begin(), name.end(), is_odd, '_');
  return name;
}

bool make_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  return !error;
}

}  // namespace

CostCache::CostCache(const CostSubject& subject)
    : folder_(cache_folder()), path_(folder_.empty() ? "" : folder_ + "/" + entry_name(subject)) {}

std::optional<format::Costs> CostCache::find() const {
  auto costs = format::read_costs(path_);
  if (!costs || format::has_every_cost(*costs)) return costs;
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(path_, error);
  if (error || fs::file_time_type::clock::now() - written > kRetryAfter) return std::nullopt;
  return costs;
}

void CostCache::keep(const format::Costs& costs) const {
  const auto earlier = find();
  if ((earlier && earlier->size() > costs.size()) || !make_folder(folder_)) return;
  static_cast<void>(format::write_costs(path_, costs));
}

bool CostCache::claim() {
  if (!make_folder(folder_)) return true;
  auto file = File::open(path_ + ".lock", O_RDWR | O_CREAT);
  if (!file) return true;
  claim_ = std::move(*file);
  return ::flock(claim_.descriptor(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace warpsight::doctor
