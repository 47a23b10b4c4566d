// What `kernels`, `stats` and `diagnose` make of a recording with counters.

#include <gmock/gmock.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "schema/counters.h"
#include "support/process.h"
#include "support/recording.h"
#include "support/scratch.h"

namespace warpsight::testing {
namespace {

using nlohmann::json;
using schema::Call;
using schema::Counter;
using schema::Kernel;
using ::testing::AllOf;
using ::testing::HasSubstr;

class Counters : public ::testing::Test {
 protected:
  Counters() { file_.property(schema::property::kMetrics, "ipc"); }

  // A call of 10 us with a kernel of 100 us, or, if it is measured, one of a second with a kernel of half.
  void launch(std::string_view name, u64 blocks, std::optional<double> ipc = {}, u64 flags = 0,
              u64 graph = schema::kAbsent) {
    const u64 start = now_, id = ++launches_;
    const u64 end = start + (ipc ? kSecond : 10 * kMicrosecond);
    file_.add(Call{.start = start,
                   .end = end,
                   .thread = 1,
                   .correlation = id,
                   .name = file_.text("cudaLaunchKernel"),
                   .layer = schema::ApiLayer::runtime,
                   .result = 0,
                   .flags = ipc ? Call::kReplayed : 0});
    Kernel kernel{start + 10 * kMicrosecond, schema::kAbsent, 0, 1, 7, id, file_.text(name), graph};
    kernel.end = kernel.start + (ipc ? kSecond / 2 : 100 * kMicrosecond);
    kernel.grid_x = blocks;
    kernel.flags = ipc ? Kernel::kReplayed : 0;
    file_.add(kernel);
    now_ = std::max(end, kernel.end) + kMicrosecond;
    if (!ipc) return;
    file_.property(schema::property::kCounters, schema::collection::kCollected);
    file_.property(schema::property::kCounterPasses, "3");
    file_.add(Counter{end - 1, 0, 1, id, blocks, file_.text("ipc"), file_.text("ratio"),
                      std::isnan(*ipc) ? schema::kAbsent : std::bit_cast<u64>(*ipc), flags});
  }

  Outcome warpsight(const std::string& words) {
    if (!std::exchange(saved_, true)) scratch_.write("warpsight-1/a.wst", file_.finish());
    Command command{split(words, " "), {"COLUMNS="}, scratch_.path()};
    command.words.insert(command.words.begin(), kWarpsight);
    return run(command);
  }

  json document(const std::string& words) {
    const Outcome outcome = warpsight(words + " --format json");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return json::parse(outcome.out);
  }

  json kernel(const std::string& name) { return document("kernels --kernel " + name).at("kernels").at(0); }

  Recording file_;
  Scratch scratch_;
  u64 now_ = Recording::kEpoch + kMicrosecond, launches_ = 0;
  bool saved_ = false;
};

TEST_F(Counters, AFirstLaunchCountsOnlyIfItStaysAlone) {
  launch("often", 1, 100, Counter::kFirstLaunch);
  launch("often", 1, 1);
  launch("often", 1, 2);
  launch("often", 1);
  launch("once", 2, 7, Counter::kFirstLaunch);
  const json often = kernel("often"), once = kernel("once");
  EXPECT_EQ(
      often.at("metrics").at("ipc"),
      json::parse(
          R"({"avg": 1.5, "min": 1, "max": 2, "unit": "ratio", "method": "replay", "invocations": 2})"));
  EXPECT_EQ(often.at("calls"), 4);
  EXPECT_EQ(often.at("total_ns"), 100 * kMicrosecond);
  EXPECT_EQ(once.at("metrics").at("ipc").at("avg"), 7);
  EXPECT_EQ(once.at("total_ns"), nullptr);
  EXPECT_THAT(warpsight("kernels").out, AllOf(HasSubstr("3 of 5 launches, each replayed in 3 passes"),
                                              HasSubstr("often: 2 of 4 invocations")));
}

TEST_F(Counters, TheAverageWeighsShapesByTheirLaunches) {
  launch("k", 1, 1);
  launch("k", 1);
  launch("k", 1);
  launch("k", 2, 5);
  EXPECT_EQ(kernel("k").at("metrics").at("ipc").at("avg"), 2);
}

TEST_F(Counters, AMetricWithoutAValueIsNotZero) {
  launch("k", 1, NAN);
  EXPECT_EQ(kernel("k").at("metrics").at("ipc").at("avg"), nullptr);
  EXPECT_THAT(warpsight("kernels").out, HasSubstr("undefined"));
}

TEST_F(Counters, EachKernelWithoutThemHasItsReason) {
  launch("node", 1, {}, 0, 5);
  launch("ncclKernel", 1);
  launch("passed_over", 1);
  EXPECT_THAT(kernel("node").at("not_measured").dump(), HasSubstr("only inside CUDA graphs"));
  EXPECT_THAT(kernel("nccl").at("not_measured").dump(), HasSubstr("waits for peers"));
  EXPECT_THAT(kernel("passed_over").at("not_measured").dump(), HasSubstr("no launch was chosen"));
}

TEST_F(Counters, ReplayedLaunchesAreCountedButInNoTime) {
  launch("k", 1, 1);
  for (int i = 0; i < 20; ++i) launch("k", 1);
  const json stats = document("stats");
  EXPECT_EQ(stats.at("quality").at("invalid_timestamps"), 0);
  EXPECT_EQ(stats.at("quality").at("complete"), true);
  EXPECT_THAT(stats.at("quality").dump(), HasSubstr("Launches replayed to read counters: 1."));
  EXPECT_EQ(stats.at("kernels").at(0).at("calls"), 21);
  EXPECT_EQ(stats.at("kernels").at(0).at("avg_ns"), 100 * kMicrosecond);
  EXPECT_EQ(stats.at("api_calls").at(0).at("total_ns"), 200 * kMicrosecond);
  EXPECT_EQ(stats.at("api_calls").at(0).at("avg_ns"), 10 * kMicrosecond);

  const json diagnosis = document("diagnose");
  EXPECT_GT(diagnosis.at("wall_ns"), 2 * kMillisecond);
  EXPECT_LT(diagnosis.at("wall_ns"), 3 * kMillisecond);
  EXPECT_THAT(diagnosis.at("doubts").dump(), HasSubstr("replayed to read counters"));
}

TEST_F(Counters, ALineWhoseLaunchesWereAllReplayedHasNoTime) {
  launch("k", 1, 1);
  const json line = document("stats --by line").at("lines").at(0);
  EXPECT_EQ(line.at("operations"), 1);
  EXPECT_EQ(line.at("gpu_ns"), nullptr);
}

TEST_F(Counters, NothingIsDiagnosedIfTheLastLaunchWasReplayed) {
  launch("k", 1);
  launch("k", 2, 1);
  const Outcome outcome = warpsight("diagnose");
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("replayed"));
}

TEST_F(Counters, RecordRefusesOptionsThatCannotWork) {
  for (const auto& [options, reason] : std::vector<std::pair<std::string, std::string>>{
           {"--all-launches", "choose launches for --metrics"},
           {"--sample-interval=10us", "is for --sample-counters or --source"},
           {"--metrics ,", "no metric is named"},
           {"--metrics ipc --trace api", "Add kernel to --trace"},
           {"--metrics ipc --launch-count 0", "not a number from 1 up"},
           {"--metrics ipc --kernel (", "not a regular expression"}}) {
    const Outcome refused = warpsight("record " + options + " echo ran");
    EXPECT_EQ(refused.status, 2) << options;
    EXPECT_EQ(refused.out, "") << options;
    EXPECT_THAT(refused.err, HasSubstr(reason));
  }
}

}  // namespace
}  // namespace warpsight::testing
