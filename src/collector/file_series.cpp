#include "collector/file_series.h"

namespace warpsight::collector {

FileSeries::FileSeries(Collector& collector) : collector_(collector), file_(collector.options) {
  if (collector.options.max_size)
    rolling_.emplace(Rolling{.limit = SizeLimit(*collector.options.max_size), .full_at = schema::kAbsent});
  begin_file();
}

void FileSeries::begin_file() {
  writer_.emplace(file_.identity(), [this](std::string_view bytes) {
    if (collector_.client != nullptr && collector_.client->writes_recording == 0) return Status();
    const bool is_first = file_.bytes() == 0;
    at_disk_ = true;
    Status written = file_.append(bytes);
    if (written && is_first) collector_.set_folder(file_.folder());
    if (written && is_first && rolling_) {
      rolling_->limit.make_room(file_.folder(), file_.path());
      rolling_->full_at = rolling_->limit.file_bytes();
    }
    at_disk_ = false;
    return written;
  });
}

void FileSeries::write(RowQueue& rows) {
  // Strings are taken after the rows, so they include all that the rows refer to.
  for (StringTable::Definition& definition : collector_.strings.take_new()) {
    if (rolling_) {
      rolling_->strings.add(std::move(definition));
    } else {
      writer_->define(definition.id, definition.text);
    }
  }
  add(rows, true);
}

void FileSeries::add(RowQueue& rows, bool are_new) {
  rows.drain([&](schema::Table table, const void* first, size_t count) {
    if (rolling_) rolling_->strings.define_for(table, first, count, *writer_, file_.identity().sequence);
    if (rolling_ && are_new) rolling_->standing.note(table, first, count);
    writer_->add_rows(table, first, count);
  });
}

Status FileSeries::checkpoint(Nanoseconds complete_until, bool is_last) {
  dropped_ = collector_.dropped_records;
  Status written = flush(complete_until);
  if (!written || (!is_last && !is_full())) return written;
  written = writer_->finish();
  return written && !is_last ? roll(complete_until) : written;
}

Status FileSeries::flush(Nanoseconds complete_until) {
  writer_->add(schema::Checkpoint{collector_.clock.now(), complete_until, dropped_ - dropped_before_file_});
  return writer_->flush();
}

Status FileSeries::roll(Nanoseconds complete_until) {
  file_.move_on(collector_.clock.now());
  begin_file();
  dropped_before_file_ = dropped_;
  RowQueue repeated;
  rolling_->standing.repeat(repeated);
  add(repeated, false);
  Status written = flush(complete_until);
  // Or a file might hold nothing but what it repeats.
  rolling_->full_at = std::max(rolling_->full_at, 2 * file_.bytes());
  return written;
}

}  // namespace warpsight::collector
