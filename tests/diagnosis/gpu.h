#pragma once

#include <deque>
#include <map>

#include "script.h"

namespace warpsight::testing {

// The device side of the simulator. It shares no code and no constant with the engine under test: it moves
// through time, and gives each engine to the work that became ready first.
class Gpu {
 public:
  static constexpr u64 kNever = schema::kAbsent;
  static constexpr u64 kLatency = 3 * kUs, kSpacing = kUs;

  enum class Unit { none, multiprocessors, to_device, to_host };
  using Items = std::vector<size_t>;

  // Work, or with no unit a marker, such as an event.
  struct Item {
    Unit unit = Unit::none;
    double left = 0;  // its time with all that it wants
    u64 wants = kMultiprocessors;
    Items after;
    u64 stream = 0, arrives = 0, has = 0;
    u64 start = kNever, end = kNever;
  };

  explicit Gpu(const Script& script);

  size_t submit(u64 stream, Item item, u64 now);
  const Item& operator[](size_t item) const { return items_[item]; }
  bool has_ended(const Items& items) const;
  u64 device_of(u64 stream) const { return stream >= first_on_second_device_ ? 1 : 0; }

  // What new work in the stream has to follow.
  Items ahead_of(u64 stream) const;
  Items last_in(u64 stream) const;
  Items last_on_device(u64 device) const;

  // Starts and ends what is due at `now`, and returns when something next will.
  u64 settle(u64 now);
  void advance(u64 time);

 private:
  u64 ready_time(const Item& item) const;
  bool admit(u64 now, u64& next);

  std::vector<schema::StreamKind> kinds_;
  u64 first_on_second_device_;
  std::vector<Item> items_;
  std::vector<std::deque<size_t>> queues_;
  std::map<u64, size_t> last_;
  Items ready_;  // in the order in which they became so
};

}  // namespace warpsight::testing
