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

std::string entry_name(const std::string& subject, const std::string& versions, std::string_view kind) {
  const auto release = read_file("/sys/module/nvidia/version");
  std::string name =
      fmt::format("{}-driver{:.16}-{}-{}.{}", subject, release ? join(split(*release, "\n"), "") : "",
                  versions, WARPSIGHT_VERSION, kind);
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; };
  std::replace_if(name.begin(), name.end(), is_odd, '_');
  return name;
}

}  // namespace

CacheEntry::CacheEntry(const std::string& subject, const std::string& versions, std::string_view kind)
    : folder_(cache_folder()),
      path_(folder_.empty() ? "" : folder_ + "/" + entry_name(subject, versions, kind)) {}

bool CacheEntry::make_folder() const {
  std::error_code error;
  fs::create_directories(folder_, error);
  return !error;
}

bool CacheEntry::is_recent() const {
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(path_, error);
  return !error && fs::file_time_type::clock::now() - written <= kRetryAfter;
}

bool CacheEntry::claim() {
  if (!make_folder()) return true;
  auto file = File::open(path_ + ".lock", O_RDWR | O_CREAT);
  if (!file) return true;
  claim_ = std::move(*file);
  return ::flock(claim_.descriptor(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

CostCache::CostCache(const CostSubject& subject)
    : CacheEntry(fmt::format("{:.64}-{:.64}", subject.host, subject.gpu_name),
                 fmt::format("cuda{}-cupti{}", subject.cuda_version, subject.cupti_version), "costs") {}

std::optional<format::Costs> CostCache::find() const {
  auto costs = format::read_costs(path());
  return costs && !format::has_every_cost(*costs) && !is_recent() ? std::nullopt : costs;
}

void CostCache::keep(const format::Costs& costs) const {
  const auto earlier = find();
  if ((earlier && earlier->size() > costs.size()) || !make_folder()) return;
  static_cast<void>(format::write_costs(path(), costs));
}

}  // namespace warpsight::doctor
