#pragma once

#include <algorithm>
#include <queue>
#include <vector>

#include "base/units.h"

namespace warpsight::exporting {

// Spreads slices over lanes so that those of each lane nest. Slices must come in the order of their starts.
class Lanes {
 public:
  // With `nests`, the first lane takes slices inside its open ones. Any other lane holds one at a time.
  explicit Lanes(bool nests) : nests_(nests) {}

  // Returns the slice's lane, after calling close(lane, end) for each slice that has ended by its start.
  template <class Close>
  size_t place(u64 start, u64 end, const Close& close) {
    close_until(start, close);
    if (first_.empty() || (nests_ && end <= first_.back())) {
      first_.push_back(end);
      return 0;
    }
    if (free_.empty()) free_.push(count_++);
    const size_t lane = free_.top();
    free_.pop();
    busy_.emplace(end, lane);
    return lane;
  }

  // Inner slices close first.
  template <class Close>
  void close_until(u64 time, const Close& close) {
    for (; !first_.empty() && first_.back() <= time; first_.pop_back()) close(0, first_.back());
    for (; !busy_.empty() && busy_.top().first <= time; busy_.pop()) {
      close(busy_.top().second, busy_.top().first);
      free_.push(busy_.top().second);
    }
  }

 private:
  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  bool nests_;
  std::vector<u64> first_;                   // the ends of the first lane's open slices
  LeastFirst<std::pair<u64, size_t>> busy_;  // the other lanes that are in use, by their slice's end
  LeastFirst<size_t> free_;
  size_t count_ = 1;
};

}  // namespace warpsight::exporting
