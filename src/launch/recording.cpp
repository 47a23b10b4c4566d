#include "launch/recording.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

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

std::vector<std::string> recorded_files(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == format::kExtension) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::optional<u64> launcher_rank_of(const std::string& path) {
  const std::string name = fs::path(path).filename();
  if (!name.starts_with(kRankPrefix)) return std::nullopt;
  return parse_count(name.substr(kRankPrefix.size(), name.find('.') - kRankPrefix.size()));
}

}  // namespace

Result<Recording> Recording::create(std::string folder) {
  Recording recording;
  if (folder.empty() && recording.is_shared())
    folder = "warpsight-job-" + format::to_hex(recording.run_id_).substr(0, 8);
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

Status Recording::clear_earlier(bool force) const {
  const Error taken{folder_ +
                    " already holds a recording. Add --force to replace it, or choose another folder."};
  for (const std::string& repeat : format::repeat_folders(folder_)) {
    if (!force) return taken;
    // Its files are all of an earlier job, whatever their ranks.
    Recording earlier = *this;
    earlier.folder_ = repeat;
    earlier.rank_.reset();
    if (Status cleared = earlier.clear_earlier(force); !cleared) return cleared;
    std::error_code ignored;
    fs::remove(repeat, ignored);
  }
  ::unlink(format::unfinished_repeats_mark(folder_).c_str());

  bool has_replaced = false;
  for (const std::string& path : recorded_files(folder_)) {
    if (is_peers(path)) continue;
    if (!force) return taken;
    std::error_code error;
    fs::remove(format::costs_path(path), error);
    fs::remove(format::figures_path(path, format::kPeaks), error);
    fs::remove(path, error);
    if (error)
      return Error{"cannot replace " + path + ": " + error.message() + ". Choose another folder with -o."};
    has_replaced = true;
  }
  if (std::error_code ignored; has_replaced) fs::remove(handoff::request_path(folder_), ignored);
  // Peers may be writing theirs.
  if (has_replaced && !is_shared()) format::remove_symbols_and_code(folder_);
  return {};
}

std::vector<std::string> Recording::own_files() const {
  std::vector<std::string> paths = recorded_files(folder_);
  if (rank_)
    std::erase_if(paths, [&](const std::string& path) { return launcher_rank_of(path) != rank_->rank; });
  return paths;
}

void Recording::remove_if_unused() const {
  if (is_shared()) return;
  if (std::error_code ignored; own_files().empty()) fs::remove_all(handoff::control_folder(folder_), ignored);
  if (is_new_) ::rmdir(folder_.c_str());
}

}  // namespace warpsight::launch
