#include "diagnosis/engines.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace warpsight::diagnosis {
namespace {

// The driver queues about a thousand launches, so work cannot fill holes that lie further back.
constexpr size_t kMostSteps = 4096;
constexpr float kNoRoom = 0.005F;

Time rounded(double time) { return static_cast<Time>(std::rint(time)); }

// A clock that runs slower while the engine is overbooked.
class SharedClock {
 public:
  explicit SharedClock(std::vector<Op>& ops) : ops_(&ops) {}

  void begin(Index index, Time start) {
    finish_until(start);
    advance_to(start);
    const Op& op = (*ops_)[index];
    running_.push({op.end, index, lost_, start});
    demand_ += op.fill;
  }

  void finish_until(Time time) {
    for (; !running_.empty() && running_.top().end <= time; running_.pop()) {
      const Running& first = running_.top();
      advance_to(first.end);
      Op& op = (*ops_)[first.op];
      op.alone = std::max<Time>(op.end - first.start - rounded(lost_ - first.lost_before), 0);
      demand_ = running_.size() == 1 ? 0 : demand_ - op.fill;
    }
  }

 private:
  struct Running {
    Time end;
    Index op;
    double lost_before;
    Time start;

    bool operator<(const Running& other) const { return end > other.end; }
  };

  void advance_to(Time time) {
    if (time <= now_) return;
    if (demand_ > 1) lost_ += static_cast<double>(time - now_) * (1 - 1 / demand_);
    now_ = time;
  }

  std::vector<Op>* ops_;
  std::priority_queue<Running> running_;
  Time now_ = 0;
  double demand_ = 0, lost_ = 0;
};

}  // namespace

void find_times_alone(Program& program) {
  std::vector<SharedClock> clocks(program.devices.size() * kEngines, SharedClock(program.ops));
  std::vector<Time> lane_ends(program.lanes.size());
  for (Index i = 0; i < program.ops.size(); ++i) {
    const Op& op = program.ops[i];
    // Within a stream, as in a graph's branches, only what sticks out past the earlier work counts.
    Time& lane_end = lane_ends[op.lane];
    if (op.end <= lane_end) continue;
    clocks[program.engine_of(op)].begin(i, std::max(op.start, lane_end));
    lane_end = op.end;
  }
  for (SharedClock& clock : clocks) clock.finish_until(program.wall);
}

size_t EngineLoad::split_at(Time time) {
  // Most work comes near the end.
  auto from = steps_.end() - 1;
  for (long back = 1; from != steps_.begin() && from->from > time; back *= 4)
    from -= std::min(back, from - steps_.begin());
  const auto after =
      std::partition_point(from, steps_.end(), [&](const Step& step) { return step.from <= time; });
  if (after == steps_.begin()) return 0;
  const auto index = static_cast<size_t>(after - steps_.begin());
  if (steps_[index - 1].from == time) return index - 1;
  steps_.insert(after, {time, steps_[index - 1].used});
  return index;
}

// So that work which queues for a full engine has one step to pass, and not one for each op ahead of it.
void EngineLoad::join_full_steps(size_t first, size_t last) {
  const auto both_full = [](const Step& a, const Step& b) { return 1 - std::min(a.used, b.used) < kNoRoom; };
  const auto from = steps_.begin() + static_cast<long>(first - std::min<size_t>(first, 1));
  const auto to = steps_.begin() + static_cast<long>(last);
  steps_.erase(std::unique(from, to, both_full), to);
}

EngineLoad::Span EngineLoad::place(Time ready, Time alone, float fill) {
  if (alone <= 0) return {ready, ready};
  if (steps_.size() > kMostSteps) steps_.erase(steps_.begin(), steps_.begin() + kMostSteps / 2);
  if (ready >= steps_.back().from) {
    if (ready > steps_.back().from) steps_.emplace_back();
    steps_.back() = {ready, fill};
    steps_.emplace_back().from = ready + alone;
    return {ready, ready + alone};
  }
  std::optional<Time> start;
  auto left = static_cast<double>(alone);
  const size_t first = split_at(ready);
  for (size_t i = first;; ++i) {
    const float room = 1 - steps_[i].used;
    if (room < kNoRoom) continue;
    const float share = std::min(fill, room);
    const double speed = static_cast<double>(share) / fill;
    const Time from = steps_[i].from, end = from + std::max<Time>(rounded(left / speed), 1);
    if (!start) start = from;
    const bool ends_here = i + 1 == steps_.size() || end <= steps_[i + 1].from;
    if (ends_here) split_at(end);
    steps_[i].used += share;
    if (ends_here) {
      join_full_steps(first, i + 1);
      return {*start, end};
    }
    left -= static_cast<double>(steps_[i + 1].from - from) * speed;
  }
}

}  // namespace warpsight::diagnosis
