#include "monitor/process_follower.h"

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace warpsight::monitor {

ProcessFollower::ProcessFollower(const format::Id& id, Label job, bool saw_beginning, Ledger& ledger,
                                 const Say& say)
    : id_(id), saw_beginning_(saw_beginning), say_(say), meter_(std::move(job), ledger, say) {}

Status ProcessFollower::follow(const Parts& parts, const std::atomic<bool>& stop) {
  Status status;
  bool has_read = false;
  for (auto part = parts.lower_bound(sequence_.value_or(0)); part != parts.end() && status && !stop; ++part) {
    if (part->first != sequence_) move_to(part->first, part->second.path);
    // Its size may have been taken just before it got its end and its successor.
    const bool awaits_end = !has_trailer_ && std::next(part) != parts.end();
    if (part->second.size == size_read_ && !awaits_end) continue;
    status = read(part->second, stop);
    has_read = true;
  }
  if (has_read) meter_.flush();
  return status;
}

void ProcessFollower::move_to(u64 sequence, const std::string& path) {
  const u64 missed = sequence_        ? sequence - *sequence_ - (has_trailer_ ? 1 : 0)
                     : saw_beginning_ ? sequence
                                      : 0;
  meter_.count_loss(Metric::missed_files, missed);
  if (missed > 0 && !std::exchange(has_told_of_gap_, true)) {
    say_("files before " + path +
         " were deleted or cut before they were read, so the counters lack their work. Record with a larger "
         "--max-size.");
  }
  follows_gap_ = missed > 0 || (!sequence_ && sequence > 0);
  sequence_ = sequence;
  position_ = {};
  strings_ = {};
  size_read_ = 0;
  has_trailer_ = has_told_of_damage_ = false;
  meter_.begin_file();
}

Status ProcessFollower::read(const Part& part, const std::atomic<bool>& stop) {
  auto reader = format::Reader::open(part.path);
  // One that was deleted since it was listed counts as missed when its successor is read.
  if (!reader) return ::access(part.path.c_str(), F_OK) != 0 && errno == ENOENT ? Status() : reader.error();
  if (reader->identity().process != id_ || reader->identity().sequence != sequence_)
    return Error{part.path + " was replaced while it was read."};
  if (follows_gap_) meter_.resume_at(reader->identity().created);
  const auto size = reader->size();
  if (!size) return size.error();
  while (!stop) {
    const u64 missing_before = position_.missing_chunks;
    const auto next = reader->next_chunk(position_, *size);
    if (!next) return next.error();
    if (!*next) break;
    const u64 damaged = position_.missing_chunks - missing_before + (read_chunk(*reader, **next) ? 0 : 1);
    if (damaged == 0) continue;
    meter_.count_loss(Metric::damaged_chunks, damaged);
    if (!std::exchange(has_told_of_damage_, true))
      say_(part.path + " is damaged. The rest of it is read, and the counters lack what was lost.");
  }
  size_read_ = *size;
  return {};
}

bool ProcessFollower::read_chunk(format::Reader& reader, const format::Chunk& chunk) {
  has_trailer_ = chunk.header.type == format::kTrailerChunk;
  if (has_trailer_) {
    strings_ = {};
    meter_.end_file();
  }
  if (chunk.header.type == format::kStringsChunk) return strings_.note(reader, chunk);
  const auto table = chunk.table();
  const auto columns = table ? ProcessMeter::columns_for(*table) : std::nullopt;
  if (!table || !columns) return true;
  schema::Batch batch(*table, *columns);
  if (!reader.read_table(chunk, batch)) return false;
  meter_.add(batch, [&](std::set<schema::StringId> ids) {
    ProcessMeter::Texts texts;
    strings_.find(reader, std::move(ids),
                  [&](schema::StringId id, std::string_view text) { texts[id] = text; });
    return texts;
  });
  return true;
}

}  // namespace warpsight::monitor
