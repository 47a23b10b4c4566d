// What the names of kernels suggest, against the simulator's run of the real fix.

#include "command.h"

namespace warpsight::testing {
namespace {

// Three quarters of Hopper's fp32 roof, over 65% of its TF32 roof, which is eight times as high.
constexpr double kKeptWithTf32 = 0.75 / (0.65 * 8);

u64 with_tf32(u64 length) { return static_cast<u64>(static_cast<double>(length) * kKeptWithTf32); }

json only_estimate(const Script& script) {
  Trace trace = simulate(script);
  trace.devices.at(0).core_clock_khz = 1'000'000;
  const json estimates = diagnose(trace).at("estimates");
  EXPECT_EQ(estimates.size(), 1);
  return estimates.at(0);
}

void expect_saving(const json& estimate, const Script& before, const Script& after) {
  const auto real = static_cast<double>(simulate(before).wall - simulate(after).wall);
  EXPECT_EQ(estimate.at("rule"), "tensor-cores-unused");
  EXPECT_NEAR(estimate.at("saving_ns"), real, real / 20);
}

TEST(Estimates, ProductsInsideGraphsCount) {
  const auto replays = [](u64 length) {
    return Script{{loop(20, {graph(length, 8).named("simt_sgemm_nn")})}};
  };
  const json estimate = only_estimate(replays(kMs));
  expect_saving(estimate, replays(kMs), replays(with_tf32(kMs)));
  EXPECT_EQ(estimate.at("after_findings"), false);
}

TEST(Estimates, OneThatASlowHostHidesIsJudgedAfterTheFindings) {
  const auto steps = [](u64 host, u64 length) {
    return Script{{loop(200, {compute(host), launch(length).named("simt_sgemm_nn")})}};
  };
  const json estimate = only_estimate(steps(2 * kMs, kMs));
  expect_saving(estimate, steps(0, kMs), steps(0, with_tf32(kMs)));
  EXPECT_EQ(estimate.at("after_findings"), true);
}

}  // namespace
}  // namespace warpsight::testing
