#include "launch/recording.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <thread>

#include "base/strings.h"
#include "format/costs.h"
#include "format/folder.h"
#include "format/reader.h"
#include "handoff/control.h"
#include "handoff/output_folder.h"

namespace warpsight::launch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRankPrefix = "rank";

std::optional<u64> launcher_rank_of(const std::string& path) {
  const std::string name = fs::path(path).filename();
  if (!name.starts_with(kRankPrefix)) return std::nullopt;
  return parse_count(name.substr(kRankPrefix.size(), name.find('.') - kRankPrefix.size()));
}

// With a rank, only its launcher's. The name is asked first, or every rank would open every rank's file.
std::vector<std::string> recorded_files(const std::string& folder, std::optional<u64> rank = std::nullopt) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if ((!rank || launcher_rank_of(entry.path()) == rank) && format::is_recorded_file(entry.path()))
      paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

// The writer may be on another host, so an unfinished file is watched for as long as a living one can be
// silent.
std::set<format::Id> runs_being_written(const std::vector<std::string>& paths) {
  constexpr std::chrono::milliseconds kLongestSilence(1500);
  std::vector<std::tuple<std::string, fs::file_time_type, format::Id>> unfinished;
  std::error_code ignored;
  for (const std::string& path : paths) {
    const auto changed = fs::last_write_time(path, ignored);
    if (changed + 2 * kLongestSilence < fs::file_time_type::clock::now()) continue;
    auto reader = format::Reader::open(path);
    if (!reader) continue;
    if (const auto index = reader->index(); index && !index->has_trailer)
      unfinished.emplace_back(path, changed, reader->identity().run);
  }
  if (!unfinished.empty()) std::this_thread::sleep_for(kLongestSilence);
  std::set<format::Id> runs;
  for (const auto& [path, changed, run] : unfinished) {
    if (fs::last_write_time(path, ignored) > changed) runs.insert(run);
  }
  return runs;
}

bool is_of_any(const std::set<format::Id>& runs, const std::string& path) {
  const auto reader = format::Reader::open(path);
  return reader && runs.contains(reader->identity().run);
}

}  // namespace

Result<Recording> Recording::create(std::string folder) {
  Recording recording;
  if (folder.empty() && recording.is_shared())
    folder = std::string(format::kJobPrefix) + format::to_hex(recording.run_id_).substr(0, 8);
  recording.is_new_ = ::access(folder.c_str(), F_OK) != 0;
  const auto created = handoff::create_output("", folder);
  if (!created) return created.error();
  recording.folder_ = *created;
  return recording;
}

std::string Recording::file_prefix() const {
  return rank_ ? std::string(kRankPrefix) + std::to_string(rank_->rank) + "." : "";
}

// Some launchers give a job's rerun the same identity. So each rank also answers for the files with its own
// number, which cannot be of this run yet.
bool Recording::is_peers(const std::string& path) const {
  const std::optional<u64> owner = launcher_rank_of(path);
  if (!rank_ || !owner || *owner == rank_->rank || (rank_->world_size && *owner >= *rank_->world_size))
    return false;
  const auto reader = format::Reader::open(path);
  // A peer may have created its file this instant, and not yet written the header.
  return !reader || reader->identity().run == run_id_;
}

Recording Recording::another() const {
  Recording next = *this;
  next.run_id_ = format::random_id();
  return next;
}

Result<bool> Recording::clear_earlier(bool force) const {
  const Error taken{folder_ +
                    " already holds a recording. Add --force to replace it, or choose another folder."};
  for (const std::string& repeat : format::repeat_folders(folder_)) {
    if (!force) return taken;
    // Its files are all of an earlier job, whatever their ranks.
    Recording earlier = *this;
    earlier.folder_ = repeat;
    earlier.rank_.reset();
    if (auto cleared = earlier.clear_earlier(force); !cleared) return cleared;
    std::error_code ignored;
    fs::remove(repeat, ignored);
  }
  ::unlink(format::unfinished_repeats_mark(folder_).c_str());

  std::vector<std::string> paths = recorded_files(folder_);
  std::erase_if(paths, [this](const std::string& path) { return is_peers(path); });
  if (!force && !paths.empty()) return taken;
  const std::set<format::Id> living = runs_being_written(paths);
  for (const std::string& path : paths) {
    if (!living.empty() && is_of_any(living, path)) continue;
    std::error_code error;
    fs::remove(format::costs_path(path), error);
    fs::remove(format::figures_path(path, format::kPeaks), error);
    fs::remove(path, error);
    if (error)
      return Error{"cannot replace " + path + ": " + error.message() + ". Choose another folder with -o."};
  }
  if (paths.empty() || !living.empty()) return living.empty();
  handoff::remove_request(handoff::request_path(folder_));
  // Peers may be writing theirs.
  if (!is_shared()) format::remove_symbols_and_code(folder_);
  return true;
}

std::vector<std::string> Recording::own_files() const {
  return recorded_files(folder_, rank_ ? std::optional(rank_->rank) : std::nullopt);
}

void Recording::remove_if_unused() const {
  if (is_shared() || !own_files().empty()) return;
  const std::string control = handoff::control_folder(folder_);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(control, ignored)) handoff::remove_request(entry.path());
  if (!is_new_) return;
  ::rmdir(control.c_str());
  ::rmdir(folder_.c_str());
}

}  // namespace warpsight::launch
