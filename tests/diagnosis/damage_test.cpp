// A damaged recording lowers the confidence. It never breaks the sums, and invents no finding.

#include <gtest/gtest.h>

#include <random>

#include "diagnosed.h"
#include "random_scripts.h"
#include "simulator.h"
#include "support/recording.h"

namespace warpsight::testing {
namespace {

using diagnosis::Confidence;
using schema::kAbsent;

// Chooses rows at random, or in one burst as a full buffer does. The first that it may choose, it does.
class Chooser {
 public:
  explicit Chooser(const Trace& trace)
      : random_(pick(0, 1000)), one_in_(pick(1, 10)), from_(Recording::kEpoch) {
    if (pick(0, 1) == 0) return;
    from_ += pick(0, trace.wall / 2);
    to_ = from_ + pick(0, trace.wall / 2);
    one_in_ = 1;
  }

  bool takes(u64 time) {
    const bool taken = time >= from_ && (count_ == 0 || (time <= to_ && random_() % one_in_ == 0));
    count_ += taken ? 1 : 0;
    return taken;
  }
  u64 count() const { return count_; }

 private:
  std::mt19937_64 random_;
  u64 one_in_, from_, to_ = kAbsent, count_ = 0;
};

struct Damaged {
  std::string bytes;
  bool is_evident = true;  // a reader can tell
};

Damaged remove_launch_calls(Trace trace) {
  Chooser chooser(trace);
  const schema::StringId launch = trace.text("cudaLaunchKernel");
  std::erase_if(trace.calls,
                [&](const schema::Call& row) { return row.name == launch && chooser.takes(row.start); });
  return {trace.bytes(), chooser.count() > 0};
}

Damaged drop_work(Trace trace) {
  Chooser chooser(trace);
  trace.for_each_work(
      [&](auto& rows) { std::erase_if(rows, [&](const auto& row) { return chooser.takes(row.start); }); });
  trace.dropped_records = chooser.count();
  return {trace.bytes(), chooser.count() > 0};
}

Damaged drop_anything(Trace trace) {
  Chooser chooser(trace);
  const auto drop = [&](auto& rows) {
    std::erase_if(rows, [&](const auto& row) { return chooser.takes(row.start); });
  };
  trace.for_each_work(drop);
  drop(trace.calls);
  drop(trace.syncs);
  drop(trace.records);
  trace.dropped_records = chooser.count();
  return {trace.bytes(), chooser.count() > 0};
}

Damaged cut(Trace trace) {  // NOLINT(performance-unnecessary-value-param): all damages have one signature
  const std::string whole = trace.bytes();
  return {whole.substr(0, pick(0, whole.size() - 1))};
}

Damaged spoil_timestamps(Trace trace) {
  Chooser chooser(trace);
  const auto spoil = [&](auto& rows) {
    for (auto& row : rows) {
      if (!chooser.takes(row.start)) continue;
      const u64 way = chooser.count() % 4;
      if (way == 0) row.start = row.end = 0;
      if (way == 1) row.end = kAbsent;
      if (way == 2) row.start = kAbsent;
      if (way == 3) row.end = row.start - 1;
    }
  };
  trace.for_each_work(spoil);
  if (pick(0, 1) == 1) spoil(trace.calls);
  return {trace.bytes(), chooser.count() > 0};
}

Trace shifted(Trace trace, u64 skew) {
  trace.for_each_work([&](auto& rows) {
    for (auto& row : rows) {
      row.start += skew;
      row.end += skew;
    }
  });
  return trace;
}

// The GPU's clock is off by up to 20 ms, either way.
Damaged skew_clock(Trace trace) {
  const u64 size = pick(1, 10) * kUs << pick(0, 11);
  trace = shifted(trace, pick(0, 1) == 1 ? size : -size);
  // It does not show if the program happens to have as much slack.
  return {trace.bytes(), false};
}

struct Damage {
  const char* name;
  Damaged (*apply)(Trace);
};

void PrintTo(const Damage& damage, std::ostream* out) { *out << damage.name; }

class Damaging : public ::testing::TestWithParam<Damage> {};

TEST_P(Damaging, AnyProgramKeepsTheSumsAndLowersTheConfidence) {
  EXPECT_TRUE(rc::check([] {
    const Damaged damaged = GetParam().apply(simulate((*any_loops()).unrolled()));
    const Diagnosed run(damaged.bytes);
    RC_PRE(static_cast<bool>(run));
    RC_ASSERT(run.broken_promise() == "");
    if (damaged.is_evident) RC_ASSERT(run->confidence != Confidence::high && !run->doubts.empty());
  }));
}

TEST_P(Damaging, AHealthyProgramGivesItNoFinding) {
  EXPECT_TRUE(rc::check([] {
    const Trace trace = simulate((*healthy_loops()).unrolled());
    const Diagnosed whole(trace.bytes());
    RC_ASSERT(whole.shown().empty() && whole->confidence == Confidence::high);
    const Diagnosed run(GetParam().apply(trace).bytes);
    RC_PRE(static_cast<bool>(run));
    for (const diagnosis::Finding& finding : run.shown()) RC_FAIL(finding.title + ": " + finding.evidence);
  }));
}

INSTANTIATE_TEST_SUITE_P(Recording, Damaging,
                         ::testing::Values(Damage{"NoLaunchCalls", remove_launch_calls},
                                           Damage{"DroppedWork", drop_work},
                                           Damage{"DroppedRecords", drop_anything}, Damage{"Cut", cut},
                                           Damage{"InvalidTimes", spoil_timestamps},
                                           Damage{"SkewedClock", skew_clock}),
                         ::testing::PrintToStringParamName());

// Times that look valid but are wrong, by up to days.
TEST(WildTimes, KeepTheSums) {
  EXPECT_TRUE(rc::check([] {
    Trace trace = simulate((*any_loops()).unrolled());
    Chooser chooser(trace);
    const u64 error = pick(1, 1000) << pick(10, 38);
    const auto spoil = [&](auto& rows) {
      for (auto& row : rows) {
        if (!chooser.takes(row.start)) continue;
        if (chooser.count() % 3 == 0) row.start -= error;
        if (chooser.count() % 3 == 1) row.start += error;
        if (chooser.count() % 3 != 0) row.end += error;
      }
    };
    trace.for_each_work(spoil);
    if (pick(0, 1) == 1) spoil(trace.calls);
    RC_ASSERT(Diagnosed(trace.bytes()).broken_promise() == "");
  }));
}

// Without the waits, other work would seem to fit into the place of what was lost.
TEST(Dropping, AnyOfAStepsRecordsInventsNoFinding) {
  const Steps step{launch(2 * kMs).on(1), launch(3 * kMs).on(2), sync_device()};
  const Trace whole = simulate({{repeat(14, step)}, std::vector(2, schema::StreamKind::non_blocking)});
  constexpr long kStep = 7;
  for (unsigned lost = 1; lost < 32; ++lost) {
    Trace trace = whole;
    for (long row = 5; row-- > 0;) {
      if ((lost >> row & 1) == 0) continue;
      if (row < 3) trace.calls.erase(trace.calls.begin() + 3 * kStep + row);
      if (row >= 3) trace.kernels.erase(trace.kernels.begin() + 2 * kStep + row - 3);
      ++trace.dropped_records;
    }
    EXPECT_TRUE(Diagnosed(trace.bytes()).shown().empty()) << lost;
  }
}

TEST(Skew, EitherWayIsNoticedAndTakenOut) {
  const Trace trace =
      simulate({{Steps{compute(10 * kMs)} + loop(50, {launch(kMs), sync_device(), compute(kMs)})}});
  const diagnosis::Time saving = Diagnosed(trace.bytes()).shown().at(0).saving;
  for (const u64 skew : {300 * kUs, 5 * kMs, -(300 * kUs), -(5 * kMs)}) {
    const Diagnosed run(shifted(trace, skew).bytes());
    EXPECT_EQ(run->confidence, Confidence::medium);
    EXPECT_NEAR(run.shown().at(0).saving, saving, kMs);
  }
}

TEST(Cutting, AtEveryByteInventsNoFinding) {
  const std::string whole =
      simulate({{loop(12, {launch(2 * kMs), compute(300 * kUs), launch(kMs), sync_device()})}}).bytes();
  size_t readable = 0;
  for (size_t size = 0; size < whole.size(); ++size) {
    const Diagnosed run(whole.substr(0, size));
    if (!run) continue;
    ++readable;
    ASSERT_EQ(run.broken_promise(), "") << size;
    ASSERT_NE(run->confidence, Confidence::high) << size;
    ASSERT_TRUE(run.shown().empty()) << size;
  }
  EXPECT_GT(readable, whole.size() / 2);
}

}  // namespace
}  // namespace warpsight::testing
