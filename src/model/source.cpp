#include "model/source.h"

#include <algorithm>
#include <numeric>

#include "model/block_sorter.h"

namespace warpsight::model {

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
    const bool counts = block.table == Table::kernel || block.table == Table::copy ||
                        block.table == Table::memset || block.table == Table::graph_run ||
                        block.table == Table::call;
    if (!counts || block.latest <= last) continue;
    if (is_time(block.latest)) {
      last = block.latest;
      continue;
    }
    schema::Batch batch(block.table, time_columns(block.table));
    if (!source.open()->read(static_cast<size_t>(&block - source.blocks.data()), batch)) continue;
    for (const u64 end : batch.column(1)) last = is_time(end) ? std::max(last, end) : last;
  }
  return last;
}

}  // namespace warpsight::model
