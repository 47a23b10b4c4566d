// The options and outputs of `warpsight diagnose`.

#include "command.h"

#include "base/strings.h"

namespace warpsight::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const Steps kWaits = loop(30, {launch(kMs).at(1), sync_device().at(2), compute(kMs)});
const Steps kThin = loop(20, {launch(kMs).blocks(10).named("thin").at(3)});

// 60 ms with needless waits, then 20 ms of small grids.
Script two_phases() {
  return {{Steps{push("waits")} + kWaits + Steps{pop(), push("grids")} + kThin + Steps{pop()}}};
}

TEST(Json, HasTheKeysOfTheContractWithTheLargestSavingFirst) {
  const json result = diagnose(two_phases());
  EXPECT_EQ(result.at("schema"), 1);
  EXPECT_EQ(result.at("quality").at("complete"), true);
  EXPECT_EQ(result.at("quality").at("dropped_records"), 0);
  EXPECT_EQ(result.at("quality").at("invalid_timestamps"), 0);
  EXPECT_EQ(result.at("wall_ns"), simulate(two_phases()).wall);
  ASSERT_THAT(rules_of(result), ElementsAre("blocking-sync", "small-grid"));
  for (const json& finding : result["findings"]) {
    for (const char* key : {"title", "assumes", "fix", "evidence"})
      EXPECT_NE(finding.at(key).get<std::string>(), "") << key;
    EXPECT_TRUE(finding.at("saving_ns").is_number_unsigned());
  }
  const json& site = result["findings"][0].at("call_site");
  EXPECT_EQ(site.at("file"), "/home/app.cu");
  EXPECT_EQ(site.at("line"), 2);
  EXPECT_EQ(site.at("function"), "main");
  const Script no_stacks{{loop(30, {launch(kMs), sync_device(), compute(kMs)})}};
  EXPECT_EQ(diagnose(no_stacks)["findings"][0].at("call_site"), nullptr);
}

TEST(Option, AllShowsFindingsUnderTwoPercent) {
  const Script script{{loop(100, {launch(kMs), sync_device()})}};
  EXPECT_THAT(rules_of(diagnose(script)), IsEmpty());
  EXPECT_THAT(rules_of(diagnose(script, {"--all"})), ElementsAre("blocking-sync"));
  EXPECT_THAT(printed(script), AllOf(HasSubstr("No finding"), HasSubstr("work"), HasSubstr("warpsight stats"),
                                     HasSubstr("--all")));
}

TEST(Option, FromAndToChooseAStretch) {
  const json first = diagnose(two_phases(), {"--to", "40ms"});
  EXPECT_THAT(rules_of(first), ElementsAre("blocking-sync"));
  EXPECT_NEAR(first["wall_ns"], 40 * kMs, 2 * kMs);
  const json last = diagnose(two_phases(), {"--from", "60ms"});
  EXPECT_THAT(rules_of(last), ElementsAre("small-grid"));
  EXPECT_NEAR(last["wall_ns"], 20 * kMs, kMs);
  EXPECT_GE(last["findings"][0]["from_ns"], 60 * kMs);
  EXPECT_THAT(diagnose(two_phases(), {"--from", "1s"})["quality"]["warnings"][0],
              HasSubstr("No GPU work is in this selection"));
}

TEST(Option, AWindowThatCutsThroughAQueueLosesNothing) {
  const Script script{{loop(5, repeat(20, {launch(kMs)}) + Steps{sync_device()})}};
  for (const Words& window :
       {Words{"--to", "50ms"}, Words{"--from", "30ms"}, Words{"--from", "30ms", "--to", "70ms"}}) {
    const json result = diagnose(script, window);
    EXPECT_THAT(rules_of(result), IsEmpty());
    EXPECT_THAT(result["doubts"], IsEmpty());
  }
}

TEST(Option, RangeChoosesWhatWasLaunchedInIt) {
  EXPECT_THAT(rules_of(diagnose(two_phases(), {"--range", "waits"})), ElementsAre("blocking-sync"));
  EXPECT_THAT(rules_of(diagnose(two_phases(), {"--range", "grids"})), ElementsAre("small-grid"));
  const json launched = diagnose(
      Script{{{push("a"), launch(kMs), launch(kMs), pop(), launch(kMs), sync_device()}}}, {"--range", "a"});
  EXPECT_EQ(account(launched, "computing"), 2 * kMs);
  EXPECT_THAT(diagnose(two_phases(), {"--range", "none"})["quality"]["warnings"][0],
              HasSubstr("No GPU work is in this selection"));
}

TEST(Option, KernelAndDeviceChooseWhatIsBlamed) {
  EXPECT_THAT(rules_of(diagnose(two_phases(), {"--kernel", "^thi"})), ElementsAre("small-grid"));
  const Steps second = repeat(20, {launch(kMs).blocks(10).named("second").on(1)}) + Steps{sync_stream(1)};
  const Script script{{kThin + second}, {schema::StreamKind::non_blocking}, 1};
  EXPECT_EQ(diagnose(script)["findings"].size(), 2);
  const json result = diagnose(script, {"--device", "1"});
  ASSERT_EQ(result["findings"].size(), 1);
  EXPECT_EQ(result["findings"][0]["kernel"], "second");
}

TEST(Option, TopShortensTheLists) {
  EXPECT_THAT(printed(two_phases(), {"--top", "1"}),
              AllOf(HasSubstr("[blocking-sync]"), Not(HasSubstr("[small-grid]")), HasSubstr("1 more")));
  const json result = diagnose(two_phases(), {"--top", "1"});
  EXPECT_THAT(rules_of(result), ElementsAre("blocking-sync"));
  EXPECT_EQ(result["accounts"], diagnose(two_phases())["accounts"]);
}

TEST(Csv, HasARowForEachFindingWithItsSaving) {
  const json result = diagnose(two_phases());
  const Words lines = split(printed(two_phases(), {"--format", "csv"}), "\n");
  EXPECT_THAT(split(lines.at(0), ","), AllOf(Contains("rule"), Contains("saving_ns")));
  for (const json& finding : result["findings"]) {
    EXPECT_THAT(lines, Contains(AllOf(::testing::StartsWith("findings,"),
                                      HasSubstr(finding["rule"].get<std::string>()),
                                      HasSubstr("," + finding["saving_ns"].dump() + ","))));
  }
}

TEST(Processes, AreDiagnosedEachByItselfAndChosenByRank) {
  const Scratch folder;
  for (const std::uint8_t rank : {0, 1}) {
    Trace trace = simulate({{rank == 0 ? kThin : kWaits}});
    trace.properties["rank"] = std::to_string(rank);
    trace.properties["world_size"] = "2";
    folder.write(std::to_string(rank) + ".wst", trace.bytes(rank + 1));
  }
  const json both = diagnose_file(folder.path());
  EXPECT_THAT(rules_of(both), ElementsAre("blocking-sync"));
  ASSERT_EQ(both["processes"].size(), 2);
  EXPECT_EQ(both["processes"][0]["rank"], 1);
  EXPECT_EQ(both["processes"][1]["first_rule"], "small-grid");
  EXPECT_THAT(both["doubts"][0]["message"], HasSubstr("ranks"));
  EXPECT_THAT(rules_of(diagnose_file(folder.path(), {"--rank", "0"})), ElementsAre("small-grid"));
  EXPECT_EQ(run_diagnose({folder.path(), "--rank", "5"}).status, 2);
}

TEST(Names, ThatAreHostileStayText) {
  const std::string name = "=a\"b,{}\x1b[31m\n%s<i>";
  const Script script{{loop(20, {push(name), compute(2 * kMs), pop(), launch(kUs)}) +
                       loop(20, {launch(kMs).blocks(10).named(name)})}};
  const json result = diagnose(script);
  for (const json& finding : result["findings"]) {
    if (finding["rule"] == "small-grid") {
      EXPECT_EQ(finding["kernel"], name);
    }
  }
  ASSERT_THAT(rules_of(result), AllOf(Contains("small-grid"), Contains("host-bound")));
  EXPECT_THAT(printed(script), AllOf(HasSubstr("b,{}"), Not(HasSubstr("\x1b")), Not(HasSubstr("\n%s"))));
  EXPECT_THAT(printed(script, {"--format", "csv"}), AllOf(HasSubstr("a\"\"b,{}"), Not(HasSubstr("a\"b"))));
}

TEST(Recording, WithNoGpuWorkSaysSo) {
  for (const Steps& steps : {Steps{}, Steps{allocate(), compute(kMs), release()}}) {
    EXPECT_THAT(printed({{steps}}), HasSubstr("No GPU work was recorded"));
    const json result = diagnose(Script{{steps}});
    EXPECT_THAT(result["findings"], IsEmpty());
    EXPECT_EQ(account(result, "computing"), 0);
  }
}

TEST(Tracing, IsTakenOutOfTheSaving) {
  Trace trace = simulate({{loop(2000, {launch(kUs)})}});
  const json free_of_cost = diagnose(trace);
  EXPECT_EQ(free_of_cost["unprofiled_ns"], free_of_cost["wall_ns"]);
  trace.properties["cost.launch_ns"] = std::to_string(kLaunchCall - kUs);
  const json result = diagnose(trace);
  ASSERT_THAT(rules_of(result), ElementsAre("launch-bound"));
  EXPECT_NEAR(result["wall_ns"].get<double>() - result["unprofiled_ns"].get<double>(), 2000 * kUs, 20 * kUs);
  EXPECT_NEAR(free_of_cost["combined_saving_ns"].get<double>() - result["combined_saving_ns"].get<double>(),
              2000 * kUs, 20 * kUs);
}

}  // namespace
}  // namespace warpsight::testing
