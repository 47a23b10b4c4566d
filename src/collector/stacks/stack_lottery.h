#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "collector/stacks/call_kind.h"
#include "collector/stacks/place.h"

namespace warpsight::collector {

// Chooses which calls of one thread get a stack, within a share of its time.
//
// A call has two chances. By its site, which is a guess from what is known without a stack: the first calls
// of a site win, and later ones ever more seldom. And by its kind, at the rate that the kind's share pays
// for. The draws are random, so that they cannot fall into step with the program.
class StackLottery {
 public:
  enum class Win { none, by_site, by_kind };

  explicit StackLottery(u64 seed) : random_(seed | 1) {}

  // `site` is a hash.
  Win draw(CallKind kind, u64 site, Nanoseconds now) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    const auto ticket = static_cast<std::uint32_t>(random_ >> 32);
    Rate& rate = rates_[static_cast<size_t>(kind)];
    ++rate.calls_since;
    if (ticket <= rate.threshold) return Win::by_kind;
    return wins_by_site(site, ~ticket, now) ? Win::by_site : Win::none;
  }

  // Tells what the stack of a winning call cost.
  void charge(Win win, CallKind kind, Nanoseconds cost, Nanoseconds now);

 private:
  struct Rate {
    std::uint32_t threshold = ~0U;
    Nanoseconds last_win = 0;
    u64 calls_since = 0, all_wins = 0;
    double time = 0, calls = 0, cost = 0, wins = 0;  // sums in which earlier wins fade
  };

  bool wins_by_site(u64 site, std::uint32_t ticket, Nanoseconds now);

  u64 random_;
  std::array<Rate, kCallKinds> rates_;
  std::vector<std::uint32_t> sites_;  // a tag, and in the low byte the number of wins
  Nanoseconds sites_paid_at_ = 0;     // when the sites' share of the time will have paid for their stacks
};

}  // namespace warpsight::collector
