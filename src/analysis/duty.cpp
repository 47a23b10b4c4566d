#include "analysis/duty.h"

namespace warpsight::analysis {

std::optional<DutyCoverage> find_duty_coverage(const std::vector<const model::Source*>& sources,
                                               const model::TimeWindow& time, u64 origin) {
  namespace property = schema::property;
  std::set<std::pair<std::optional<u64>, std::optional<u64>>> duties;
  DutyCoverage sum;
  u64 processes = 0;
  bool begins_within = false;
  for (const model::Source* source : sources) {
    const model::Process& process = source->process;
    const auto traced = process.number(property::kDutyTraced), period = process.number(property::kDutyPeriod);
    if (process.text(property::kVendor)) duties.emplace(traced, period);
    if (!traced || !period || *traced == 0 || *traced > *period) continue;
    const u64 before = sum.windows;
    for (const schema::Window& window : process.windows) {
      const u64 start = window.start - std::min(window.start, origin);
      const Nanoseconds length =
          window.end != model::kAbsent && window.end >= window.start ? window.end - window.start : *traced;
      const u64 from = std::max(start, time.from), to = std::min(start + length, time.to);
      if (to <= from) continue;
      begins_within = begins_within || time.contains(start);
      ++sum.windows;
      sum.traced_ns += to - from;
      sum.represented_ns += static_cast<u64>(std::round(
          static_cast<double>(*period) * static_cast<double>(to - from) / static_cast<double>(length)));
    }
    processes += sum.windows > before ? 1 : 0;
  }
  if (duties.size() != 1 || !begins_within || sum.traced_ns < processes) return std::nullopt;
  return DutyCoverage{sum.windows / processes, sum.traced_ns / processes, sum.represented_ns / processes};
}

}  // namespace warpsight::analysis
