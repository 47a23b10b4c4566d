// tests/format/version-N holds real recordings in version N, with neutral texts for the host and the
// package's folder. They must never be recorded or converted anew, and these figures must never change: users
// keep such files.

#include <filesystem>
#include <nlohmann/json.hpp>

#include "format/framing.h"
#include "opened.h"
#include "schema/counters.h"
#include "support/process.h"

namespace warpsight::testing {
namespace {

using nlohmann::json;

const std::string kStored = WARPSIGHT_SOURCE_DIR "/tests/format/version-";

json result_of(std::vector<std::string> words, const std::string& recording) {
  words.insert(words.begin(), kWarpsight);
  words.insert(words.end(), {"--format", "json", kStored + recording});
  json result = json::parse(run({words}).out);
  EXPECT_EQ(result["quality"]["complete"], true);
  return result;
}

void expect_members(const json& object, const json& expected) {
  for (const auto& member : expected.items())
    EXPECT_EQ(object.at(member.key()), member.value()) << member.key();
}

TEST(Versions, EachHasItsRecordings) {
  for (std::uint32_t version = 1; version <= format::kVersion; ++version) {
    size_t files = 0;
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(kStored + std::to_string(version))) {
      if (entry.path().extension() != format::kExtension) continue;
      EXPECT_EQ(read_file(entry.path())->at(offsetof(format::FileHeader, version)), version) << entry.path();
      ++files;
    }
    EXPECT_GT(files, 0);
  }
}

// From before several tables and columns were added.
TEST(Versions, TheFirstRecordingOfVersion1) {
  const json stats = result_of({"stats"}, "1/first");
  expect_members(stats["totals"], {{"kernels", 120},
                                   {"kernel_ns", 8243341},
                                   {"htod_bytes", 251658240},
                                   {"dtoh_bytes", 251658240},
                                   {"api_calls", 306},
                                   {"gpu_span_ns", 58908641},
                                   {"gpu_busy_ns", 13045269}});
  expect_members(stats["kernels"][1],
                 {{"name", "increment(unsigned int*, int)"}, {"calls", 60}, {"total_ns", 318950}});
}

// By `record --deep`: three processes, with counters, samples, symbols, a cubin, costs and peaks.
TEST(Versions, Version1WithEverySideFile) {
  const json stats = result_of({"stats", "--by", "line"}, "1/deep");
  expect_members(stats["totals"], {{"kernels", 750},
                                   {"kernel_ns", 140298931},
                                   {"htod_bytes", 150994944},
                                   {"dtoh_bytes", 1024},
                                   {"api_calls", 762},
                                   {"gpu_span_ns", 158395121},
                                   {"gpu_busy_ns", 156835098}});
  expect_members(stats["lines"].back(), {{"function", "main"}, {"line", 56}, {"gpu_ns", 2208}});

  const json source = result_of({"source"}, "1/deep");
  EXPECT_EQ(source["sampling"]["samples"], 168392);
  expect_members(source["lines"][0], {{"samples", 62814}, {"stall", "long_scoreboard"}});

  const model::Job job = open_job({kStored + "1/deep"});
  const model::Process& process = job.sources.at(0)->process;
  EXPECT_EQ(process.number("cost.launch_ns"), 3280);
  EXPECT_EQ(process.number("peak.GPU-ea75fbe7-ce2e-0376-57df-b2595037729f.fp32_flops"), 66052676738132);
  size_t counters = 0;
  for (const auto& each : job.sources) counters += rows_of<schema::Counter>(*each).size();
  EXPECT_EQ(counters, 615);
}

}  // namespace
}  // namespace warpsight::testing
