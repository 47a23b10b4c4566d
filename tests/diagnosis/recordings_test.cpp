// The recordings of examples/pitfalls from a real GPU, against the times of their unprofiled runs.

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/file.h"
#include "command.h"

namespace warpsight::testing {
namespace {

constexpr const char* kFolder = WARPSIGHT_SOURCE_DIR "/examples/recordings/pitfalls/";

json cases() { return json::parse(*read_file(std::string(kFolder) + "measurements.json")); }

json diagnose_form(const json& measured, const std::string& form) {
  const std::string folder = kFolder + measured.at("name").get<std::string>() + "/";
  json result = diagnose_file(
      folder + form, std::filesystem::exists(folder + "counters") ? Words{folder + "counters"} : Words());
  // An estimate counts only for the planted rule.
  for (const json& estimate : result.at("estimates")) {
    if (estimate.at("rule") == measured.at("rule")) result.at("findings").push_back(estimate);
  }
  return result;
}

double median_saving_ns(const json& times) {
  std::vector<double> savings;
  for (size_t i = 0; i < times.at("slow").size(); ++i)
    savings.push_back(1e6 * (times.at("slow").at(i).get<double>() - times.at("fixed").at(i).get<double>()));
  std::sort(savings.begin(), savings.end());
  return savings.at(savings.size() / 2);
}

TEST(RealPitfalls, ThePlantedCauseComesFirstAtItsLineWithItsSaving) {
  std::set<std::string> rules;
  for (const json& measured : cases()) {
    if (measured.at("rule").is_null()) continue;
    SCOPED_TRACE(measured.at("name").get<std::string>());
    const json result = diagnose_form(measured, "slow");
    ASSERT_FALSE(result.at("findings").empty());
    const json& first = result.at("findings").at(0);
    EXPECT_EQ(first.at("rule"), measured.at("rule"));
    EXPECT_THAT(first.at("call_site").at("file").get<std::string>(),
                ::testing::EndsWith(measured.at("source").get<std::string>()));
    EXPECT_THAT(measured.at("guilty_lines").get<std::vector<int>>(),
                ::testing::Contains(first.at("call_site").at("line").get<int>()));
    const double saving = median_saving_ns(measured.at("plain_ms"));
    EXPECT_NEAR(first.at("saving_ns").get<double>(), saving, 0.2 * saving);
    // Some were recorded without calibration.
    for (const json& doubt : result.at("doubts"))
      EXPECT_THAT(doubt.at("message").get<std::string>(), ::testing::HasSubstr("was not measured"));
    rules.insert(first.at("rule").get<std::string>());
  }
  // All but the two for unified memory.
  EXPECT_EQ(rules.size(), 17U);
}

TEST(RealPitfalls, FixedAndHealthyProgramsGetNoFinding) {
  for (const json& measured : cases()) {
    EXPECT_EQ(rules_of(diagnose_form(measured, measured.at("rule").is_null() ? "healthy" : "fixed")), Words())
        << measured.at("name");
  }
}

TEST(RealPitfalls, NamesAloneEstimateWhatTheTensorCoresSave) {
  for (const json& measured : cases()) {
    if (measured.at("rule") != "tensor-cores-unused") continue;
    const json result = diagnose_file(kFolder + measured.at("name").get<std::string>() + "/slow");
    const double saving = median_saving_ns(measured.at("plain_ms"));
    EXPECT_EQ(rules_of(result), Words());
    EXPECT_NEAR(result.at("estimates").at(0).at("saving_ns").get<double>(), saving, 0.2 * saving);
  }
}

TEST(RealPitfalls, ACounterRunAloneGivesTheKernelAndItsLine) {
  const json finding =
      diagnose_file(std::string(kFolder) + "uncoalesced.default/counters").at("findings").at(0);
  EXPECT_EQ(finding.at("rule"), "uncoalesced");
  EXPECT_EQ(finding.at("call_site").at("line"), 24);
}

TEST(RealPitfalls, FixesAreWordedForPyTorch) {
  const json result = diagnose_file(std::string(kFolder) + "torch_pageable.default/slow");
  EXPECT_THAT(result.at("findings").at(0).at("fix").get<std::string>(),
              ::testing::HasSubstr("pin_memory=True"));
}

}  // namespace
}  // namespace warpsight::testing
