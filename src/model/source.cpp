#include "model/source.h"

#include <algorithm>
#include <numeric>

#include "model/block_sorter.h"

namespace warpsight::model {

namespace {

void shift(u64& time, std::int64_t by) { time += is_time(time) ? static_cast<u64>(by) : 0; }

class ShiftedReader final : public BlockReader {
 public:
  ShiftedReader(std::unique_ptr<BlockReader> recorded, std::int64_t by)
      : recorded_(std::move(recorded)), by_(by) {}

  bool read(size_t block, schema::Batch& batch) override {
    if (!recorded_->read(block, batch)) return false;
    const schema::ColumnSet times = time_columns(batch.table()) | batch.layout().near_start;
    for (size_t column = 0; column < batch.layout().columns; ++column) {
      if (!schema::contains(times, column)) continue;
      for (u64& time : batch.column(column)) shift(time, by_);
    }
    return true;
  }
  std::optional<std::string_view> text(schema::StringId id) override { return recorded_->text(id); }

 private:
  std::unique_ptr<BlockReader> recorded_;
  std::int64_t by_;
};

}  // namespace

std::unique_ptr<BlockReader> Source::open() const {
  if (shift_ == 0) return open_as_recorded();
  return std::make_unique<ShiftedReader>(open_as_recorded(), shift_);
}

bool Source::has_any(std::initializer_list<schema::Table> tables) const {
  return std::any_of(blocks.begin(), blocks.end(), [&](const Block& block) {
    return std::find(tables.begin(), tables.end(), block.table) != tables.end();
  });
}

void Source::shift_clock(std::int64_t by) {
  shift_ += by;
  shift(process.began, by);
  shift(process.last_checkpoint, by);
  for (Block& block : blocks) {
    shift(block.earliest, by);
    shift(block.latest, by);
  }
  for (schema::Window& window : process.windows) {
    shift(window.start, by);
    shift(window.end, by);
  }
  for (Cut& cut : defects.cuts) {
    if (cut.complete_until) shift(*cut.complete_until, by);
  }
  if (auto start = process.number(schema::property::kProcessStart)) {
    shift(*start, by);
    process.properties[std::string(schema::property::kProcessStart)] = std::to_string(*start);
  }
}

u64 first_event_time(const Source& source) {
  std::vector<size_t> order(source.blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return source.blocks[a].earliest < source.blocks[b].earliest; });

  // A block's bounds may come from a row with invalid times, so its rows decide.
  const auto reader = source.open();
  u64 first = kAbsent;
  for (const size_t block : order) {
    if (source.blocks[block].earliest >= first) break;
    schema::Batch batch(source.blocks[block].table, time_columns(source.blocks[block].table));
    if (!reader->read(block, batch)) continue;
    for (size_t row = 0; row < batch.size(); ++row) {
      if (has_valid_times(batch, row)) first = std::min(first, batch.column(0)[row]);
    }
  }
  return first;
}

u64 last_event_time(const Source& source) {
  using schema::Table;
  u64 last = 0;
  for (const Block& block : source.blocks) {
    const bool counts = is_gpu_work(block.table) || block.table == Table::call;
    if (!counts || block.latest <= last) continue;
    if (is_time(block.latest)) {
      last = block.latest;
      continue;
    }
    schema::Batch batch(block.table, time_columns(block.table));
    const auto reader = source.open();
    if (!reader->read(static_cast<size_t>(&block - source.blocks.data()), batch)) continue;
    for (const u64 end : batch.column(1)) last = is_time(end) ? std::max(last, end) : last;
  }
  return last;
}

}  // namespace warpsight::model
