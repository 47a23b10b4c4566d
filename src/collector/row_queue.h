#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "schema/layout.h"

namespace warpsight::collector {

// Rows of any tables on their way to the writer. Not synchronised.
class RowQueue {
 public:
  template <schema::RowType Row>
  void add(const Row& row) {
    std::vector<u64>& words = words_of(Row::kTable);
    words.resize(words.size() + schema::kColumnCount<Row>);
    std::memcpy(&words[words.size() - schema::kColumnCount<Row>], &row, sizeof row);
    ++rows_;
    // The writer's core had this memory last, and the next unlock would wait for it.
    __builtin_prefetch(
        words.data() + std::min(words.size() + 2 * schema::kColumnCount<Row>, words.capacity()), 1);
    __builtin_prefetch(
        words.data() + std::min(words.size() + 3 * schema::kColumnCount<Row> / 2, words.capacity()), 1);
  }

  size_t size() const { return rows_; }

  // Calls take(table, rows, count) for each table, and empties the queue.
  template <class Take>
  void drain(const Take& take) {
    for (auto& [table, words] : tables_) {
      if (!words.empty()) take(table, words.data(), words.size() / schema::find_layout(table)->columns);
      words.clear();
      if (words.capacity() > kKeptWords) words.shrink_to_fit();
    }
    rows_ = 0;
  }

 private:
  // Room that only a stall needed is given back.
  static constexpr size_t kKeptWords = kMiB / sizeof(u64);

  std::vector<u64>& words_of(schema::Table table) {
    for (auto& [known, words] : tables_) {
      if (known == table) return words;
    }
    return tables_.emplace_back(table, std::vector<u64>()).second;
  }

  std::vector<std::pair<schema::Table, std::vector<u64>>> tables_;
  size_t rows_ = 0;
};

}  // namespace warpsight::collector
