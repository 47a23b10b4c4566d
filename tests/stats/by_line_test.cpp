#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/process.h"
#include "support/recording.h"
#include "support/scratch.h"

namespace warpsight::testing {
namespace {

using nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(StatsByLine, MarksEstimatesInEveryFormat) {
  Recording file;
  file.add(schema::Frame{.id = 0,
                         .function = file.text("step"),
                         .file = file.text("/a/\x1btrain.py"),
                         .line = 42,
                         .kind = schema::FrameKind::python});
  file.add(schema::Call{
      .start = Recording::kEpoch + 1, .end = Recording::kEpoch + 2, .correlation = 1, .stack = 0});
  file.kernel("k", 10, 310, 1);
  file.kernel("k", 400, 700, 2);
  file.kernel("other", 800, 900, 3);
  const Scratch scratch;
  const std::string path = scratch.write("a.wst", file.finish());
  const auto stats = [&](const char* by, const char* format) {
    return run({{kWarpsight, "stats", "--by", by, "--format", format, path}});
  };

  const json lines = json::parse(stats("line", "json").out).at("lines");
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0]["gpu_ns"], 600);
  EXPECT_EQ(lines[0]["sampled_ns"], 300);
  EXPECT_EQ(lines[0]["estimated"], true);
  EXPECT_EQ(lines[0]["file"], "/a/\x1btrain.py");
  EXPECT_EQ(lines[1]["line"], nullptr);
  const std::string table = stats("line", "table").out;
  EXPECT_THAT(table, ContainsRegex(R"(~600 ns +~2 +1 +\\x1btrain.py:42 \(step\))"));
  EXPECT_THAT(table, ContainsRegex(R"( 100 ns +1 +0 +\(no line is known\))"));
  EXPECT_THAT(stats("line", "csv").out, HasSubstr(R"(600,2,1,300,true,/a/\x1btrain.py,42)"));

  EXPECT_EQ(stats("colour", "table").status, 2);
  EXPECT_THAT(stats("colour", "table").err, HasSubstr("use line"));
}

TEST(StatsByLine, HostSamplesAddUpByLine) {
  using schema::HostSample;
  Recording file;
  file.property(schema::property::kHostSamplePeriod, "1000");
  file.add(schema::Frame{.id = 0,
                         .function = file.text("load"),
                         .file = file.text("/a/data.py"),
                         .line = 7,
                         .kind = schema::FrameKind::python});
  for (u64 i = 0; i < 5; ++i)
    file.add(HostSample{Recording::kEpoch + 1000 * i, 1, 0, i < 3 ? HostSample::kAsleep : 0});
  const Scratch scratch;
  const std::string path = scratch.write("a.wst", file.finish());

  const json all = json::parse(
      run({{kWarpsight, "stats", "--by", "line", "--events", "--from", "1us", "--format", "json", path}})
          .out);
  EXPECT_EQ(all["host_lines"][0]["host_ns"], 4000);
  EXPECT_EQ(all["host_lines"][0]["asleep_ns"], 2000);
  EXPECT_EQ(all["events"][0]["name"], "data.py:7 (load)");
  EXPECT_EQ(all["events"][0]["asleep"], true);
}

}  // namespace
}  // namespace warpsight::testing
