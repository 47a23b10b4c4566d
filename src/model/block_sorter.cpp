#include "model/block_sorter.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace warpsight::model {
namespace {

void place_in_time(const schema::Batch& batch, std::vector<u64>& times) {
  if (!batch.layout().has_start) return times.assign(batch.size(), 0);
  const auto starts = batch.column(0);
  const auto ends = batch.column(batch.layout().has_end ? 1 : 0);
  times.assign(starts.begin(), starts.end());
  // The top bit is set by a time of 0, by one of 2^63 or more, and by an end before its start.
  u64 suspect = 0;
  for (size_t row = 0; row < starts.size(); ++row) {
    suspect |= (starts[row] - 1) | starts[row] | ends[row] | (ends[row] - starts[row]);
  }
  if (suspect >> 63 == 0) return;

  size_t first_valid = 0;
  while (first_valid < times.size() && !has_valid_times(batch, first_valid)) ++first_valid;
  u64 neighbour = first_valid < times.size() ? starts[first_valid] : 0;
  for (size_t row = 0; row < times.size(); ++row) {
    times[row] = neighbour = has_valid_times(batch, row) ? starts[row] : neighbour;
  }
}

// A radix sort: on interleaved threads and streams it is several times faster than comparing.
void order_by_time(std::span<const u64> times, std::vector<std::uint32_t>& order,
                   std::vector<std::uint32_t>& spare) {
  constexpr unsigned kBits = 11;
  u64 least = kAbsent, most = 0;
  for (const u64 time : times) {
    least = std::min(least, time);
    most = std::max(most, time);
  }
  order.resize(times.size());
  spare.resize(times.size());
  std::iota(order.begin(), order.end(), 0);
  for (unsigned shift = 0; shift < 64 && (most - least) >> shift != 0; shift += kBits) {
    const auto digit = [=](u64 time) { return ((time - least) >> shift) & ((1U << kBits) - 1); };
    std::array<std::uint32_t, size_t{1} << kBits> places{};
    for (const u64 time : times) ++places[digit(time)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const std::uint32_t row : order) spare[places[digit(times[row])]++] = row;
    order.swap(spare);
  }
}

// Blocks are merged by their bounds, so a row that lies before them would come out of order. Its time counts
// as invalid.
bool void_early_times(SortedBlock& rows, u64 earliest) {
  if (rows.times.empty() || !is_time(rows.times.front()) || rows.times.front() >= earliest) return false;
  for (u64& start : rows.batch.column(0)) start = start < earliest ? 0 : start;
  return true;
}

}  // namespace

schema::ColumnSet time_columns(schema::Table table) {
  const schema::Layout& layout = *schema::find_layout(table);
  return (layout.has_start ? 1U : 0U) | (layout.has_end ? 2U : 0U);
}

bool has_valid_times(const schema::Batch& batch, size_t row) {
  if (!batch.layout().has_start) return false;
  const u64 start = batch.column(0)[row];
  const u64 end = batch.layout().has_end ? batch.column(1)[row] : start;
  return end == kAbsent && batch.table() == schema::Table::range ? is_time(start) : is_interval(start, end);
}

std::unique_ptr<SortedBlock> BlockSorter::read(size_t block, std::unique_ptr<SortedBlock> rows) {
  if (!reader_->read(block, rows->batch) || rows->batch.size() != source_.blocks[block].rows) return nullptr;
  do {
    place_in_time(rows->batch, rows->times);
    if (!std::is_sorted(rows->times.begin(), rows->times.end())) sort(*rows);
  } while (void_early_times(*rows, source_.blocks[block].earliest));
  return rows;
}

void BlockSorter::sort(SortedBlock& rows) {
  order_by_time(rows.times, order_, spare_order_);
  const auto rearrange = [this](std::span<u64> values) {
    const auto differs = [&](u64 value) { return value != values.front(); };
    if (std::none_of(values.begin(), values.end(), differs)) return;
    spare_column_.assign(values.begin(), values.end());
    for (size_t row = 0; row < values.size(); ++row) values[row] = spare_column_[order_[row]];
  };
  rearrange(rows.times);
  for (size_t column = 0; column < rows.batch.layout().columns; ++column)
    rearrange(rows.batch.column(column));
}

}  // namespace warpsight::model
