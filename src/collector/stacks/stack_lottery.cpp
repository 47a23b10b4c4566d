#include "collector/stacks/stack_lottery.h"

#include <algorithm>

namespace warpsight::collector {
namespace {

// Of the thread's wall time, by CallKind: launch, copy, wait, memory, other.
constexpr std::array<double, kCallKinds> kShares{0.002, 0.01, 0.01, 0.01, 0.0005};
// So many first calls of each kind all win. Launches get fewer, since some programs start a thread for each
// batch of them.
constexpr std::array<u64, kCallKinds> kAllowances{32, 512, 512, 512, 512};
// A first look at a library, or a lost time slice, says nothing about the next stack's cost.
constexpr Nanoseconds kHighestUsualCost = 50 * kMicrosecond;
constexpr double kFading = 0.875;
constexpr double kLowestChance = 1.0 / 8192;

// Sites get one part in this many of the time, and an advance on it, which is larger for new ones.
constexpr u64 kSiteShareParts = 200;
constexpr Nanoseconds kAdvance = 20 * kMillisecond, kAdvanceForNew = 100 * kMillisecond;
constexpr size_t kSites = 4096, kProbes = 4;
constexpr std::uint32_t kWinsMask = 0xff;
// A site's chance halves after this many wins, so they grow with the logarithm of its calls.
constexpr std::uint32_t kWinsToHalve = 3;

}  // namespace

[[gnu::hot]] bool StackLottery::wins_by_site(u64 site, std::uint32_t ticket, Nanoseconds now) {
  if (sites_.empty()) sites_.resize(kSites);
  const auto tag = static_cast<std::uint32_t>(site >> 32) & ~kWinsMask;
  std::uint32_t* entry = nullptr;
  for (size_t probe = 0; probe < kProbes; ++probe) {
    entry = &sites_[(site + probe) % kSites];
    if (*entry == 0 || (*entry & ~kWinsMask) == tag) break;
  }
  const std::uint32_t wins = (*entry & ~kWinsMask) == tag ? *entry & kWinsMask : 0;
  if (ticket >= (u64{1} << 32) >> (wins / kWinsToHalve)) return false;
  if (sites_paid_at_ > now + kSiteShareParts * (wins == 0 ? kAdvanceForNew : kAdvance)) return false;
  *entry = tag | (wins + 1);
  return true;
}

void StackLottery::charge(Win win, CallKind kind, Nanoseconds cost, Nanoseconds now) {
  cost = std::min(cost, kHighestUsualCost);
  if (win == Win::by_site) sites_paid_at_ = std::max(sites_paid_at_, now) + kSiteShareParts * cost;
  if (win != Win::by_kind) return;

  Rate& rate = rates_[static_cast<size_t>(kind)];
  const Nanoseconds elapsed = rate.last_win != 0 && now > rate.last_win ? now - rate.last_win : 0;
  rate.time = kFading * rate.time + static_cast<double>(elapsed);
  rate.calls = kFading * rate.calls + static_cast<double>(rate.calls_since);
  rate.cost = kFading * rate.cost + static_cast<double>(cost);
  rate.wins = kFading * rate.wins + 1;
  rate.calls_since = 0;
  rate.last_win = now;
  if (++rate.all_wins < kAllowances[static_cast<size_t>(kind)]) return;
  const double earned_by_call = kShares[static_cast<size_t>(kind)] * rate.time / rate.calls;
  const double chance = std::clamp(earned_by_call / (1 + rate.cost / rate.wins), kLowestChance, 1.0);
  rate.threshold = static_cast<std::uint32_t>(chance * ~0U);
}

}  // namespace warpsight::collector
