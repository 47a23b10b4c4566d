#pragma once

#include <algorithm>
#include <atomic>
#include <deque>

#include "schema/table.h"

namespace warpsight::collector {

// The lowest and highest correlation ids of the calls that have been seen.
class CallMarks {
 public:
  void note(u64 id) {
    if (id == schema::kAbsent) return;
    for (u64 known = lowest_; id < known && !lowest_.compare_exchange_weak(known, id);) continue;
    for (u64 known = highest_; id > known && !highest_.compare_exchange_weak(known, id);) continue;
  }
  u64 lowest() const { return lowest_; }
  u64 highest() const { return highest_; }  // 0 before the first

  void note_forced_flush() { forced_ = highest(); }
  // False only if a flush has been forced, and no call has been seen since.
  bool may_have_unflushed_work() const { return forced_ != highest_; }

 private:
  std::atomic<u64> lowest_{schema::kAbsent}, highest_{0}, forced_{schema::kAbsent};
};

// When a client had one kind enabled. The vendor may trace before and after, for others.
class Spans {
 public:
  struct Moment {
    Nanoseconds time = schema::kAbsent;
    u64 last_call = schema::kAbsent;
  };

  bool is_open() const { return !spans_.empty() && spans_.back().end.time == schema::kAbsent; }
  void open(Moment now) {
    if (is_open()) return;
    if (spans_.size() == kRemembered) spans_.pop_front();
    spans_.push_back({now, {}});
  }
  void close(Moment now) {
    if (is_open()) spans_.back().end = now;
  }

  bool covers_call(u64 id) const { return covers(&Moment::last_call, id); }
  bool covers_time(Nanoseconds time) const { return time == 0 ? is_open() : covers(&Moment::time, time); }

 private:
  static constexpr size_t kRemembered = size_t{1} << 16;
  struct Span {
    Moment begin, end;
  };

  bool covers(u64 Moment::*scale, u64 value) const {
    const auto span = std::partition_point(spans_.begin(), spans_.end(),
                                           [&](const Span& one) { return one.end.*scale < value; });
    return span != spans_.end() && span->begin.*scale < value;
  }

  std::deque<Span> spans_;
};

}  // namespace warpsight::collector
