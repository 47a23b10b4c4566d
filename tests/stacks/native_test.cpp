#include <gmock/gmock.h>

#include <filesystem>

#include "traced.h"

namespace warpsight::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

class NativeStacks : public Traced, public ::testing::Test {
 protected:
  Outcome shell(const std::string& line) const { return run({{"/bin/sh", "-c", line}, {}, scratch.path()}); }
  void copy_program(const std::string& name = "host_program") const {
    fs::copy(kPrograms + name, scratch / "app");
  }

  std::vector<std::string> sites() const {
    std::vector<std::string> texts;
    for (const Launch& launch : launches()) texts.push_back(launch.site.text());
    return texts;
  }
};

class EachBuild : public NativeStacks, public ::testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Native, EachBuild, ::testing::Values("host_program", "host_program_framed"));

TEST_P(EachBuild, FindsTheLineWhateverTheShapeOfTheStack) {
  record({kPrograms + GetParam(), "shapes"});
  EXPECT_THAT(misplaced("/tests/stacks/programs/host_program.cpp"), IsEmpty());
  std::set<std::string> reach_main;
  for (const Launch& launch : launches()) {
    const std::vector<std::string> names = functions(launch.stack);
    if (std::count(names.begin(), names.end(), "main") > 0) reach_main.insert(launch.site.function);
  }
  EXPECT_THAT(reach_main, ::testing::IsSupersetOf({"inlined", "with_odd_frame"}));
  EXPECT_THAT(reach_main, ::testing::Contains(::testing::EndsWith("operator()")));
}

TEST_P(EachBuild, HostSamplesNameGapsAndInterruptNothing) {
  record({"--host-samples", kPrograms + GetParam(), "phases"});
  EXPECT_EQ(outcome.out, "0 interruptions\n");
  EXPECT_EQ(process().number(schema::property::kHostSamplePeriod), 2 * kMillisecond);
  auto samples = host_samples();
  EXPECT_GT(samples["wait_for_input asleep"], 10);
  if (outcome.err.find("could cut a system call short") == std::string::npos) {
    EXPECT_GT(samples["compute running"], 0);
  }
  EXPECT_EQ(samples["compute asleep"], 0);
}

TEST_F(NativeStacks, HostSamplesLeaveTheProgramsHandlerAlone) {
  record({"--host-samples", kPrograms + "host_program", "handler-first"});
  EXPECT_EQ(outcome.out, "0 interruptions\n");
  EXPECT_THAT(outcome.err, HasSubstr("Host samples of running threads have no native frames"));
  EXPECT_GT(host_samples()["wait_for_input asleep"], 10);
}

TEST_F(NativeStacks, HostSamplesGiveWayToAHandlerThatComesLater) {
  record({"--host-samples", kPrograms + "host_program", "handler-later"});
  // One request may have been under way.
  EXPECT_THAT(outcome.out, ::testing::AnyOf("0 interruptions\n", "1 interruptions\n"));
  EXPECT_EQ(host_samples()["compute running"], 0);
}

TEST_F(NativeStacks, ALibraryThatReplacesAnotherHasItsOwnLines) {
  record({kPrograms + "host_program", "plugins", kLibraries + "libplugin1.so", kLibraries + "libplugin3.so",
          kLibraries + "libplugin2.so"});
  EXPECT_EQ(launches().size(), 4);
  EXPECT_THAT(misplaced("plugin.cpp"), IsEmpty());
}

TEST_F(NativeStacks, NeedNoLockOfTheLoaders) {
  record({"timeout", "20", kPrograms + "host_program", "loader-lock"});
  EXPECT_EQ(launches().size(), 1);
}

TEST_F(NativeStacks, CanBeTurnedOff) {
  record({"--no-stacks", kPrograms + "host_program", "shapes"});
  EXPECT_THAT(process().frames, IsEmpty());
  EXPECT_THAT(shell(std::string(kWarpsight) + " stats --by line run").out, HasSubstr("without --no-stacks"));
}

TEST_F(NativeStacks, LinesTravelWithTheRecording) {
  copy_program();
  record({"--quiet", "./app", "shapes"});
  fs::rename(scratch / "run", scratch / "copy");
  fs::remove(scratch / "app");
  read("copy");
  EXPECT_THAT(misplaced("host_program.cpp"), IsEmpty());
}

TEST_F(NativeStacks, AReaderLooksUpWhatIsMissingButOnlyInTheSameBuild) {
  copy_program();
  record({"./app", "shapes"});
  for (const auto& entry : fs::directory_iterator(scratch / "run/symbols")) {
    fs::resize_file(entry.path(), entry.file_size() / 2);
  }
  read();
  EXPECT_THAT(misplaced("host_program.cpp"), IsEmpty());

  fs::remove(scratch / "app");
  copy_program("host_program_framed");
  read();
  EXPECT_THAT(sites(), Each(StartsWith("0x")));
  EXPECT_THAT(shell(std::string(kWarpsight) + " stats run").out, HasSubstr("addresses"));
}

TEST_F(NativeStacks, WithoutDebugInformationThereIsAFunction) {
  copy_program();
  ASSERT_EQ(shell("strip --strip-debug app").status, 0);
  record({"./app", "shapes"});
  EXPECT_THAT(sites(), Contains("with_odd_frame in app"));
}

TEST_F(NativeStacks, DebugInformationMayLieBesideTheProgram) {
  copy_program();
  ASSERT_EQ(shell("objcopy --only-keep-debug --compress-debug-sections app app.debug && "
                  "objcopy --strip-all --add-gnu-debuglink=app.debug app")
                .status,
            0);
  record({"./app", "shapes"});
  EXPECT_THAT(misplaced("host_program.cpp"), IsEmpty());
}

class EachCudaBuild : public EachBuild {
  void SetUp() override {
    if (!fs::exists(kPrograms + "launches_O2")) GTEST_SKIP() << "there is no nvcc";
  }
};
INSTANTIATE_TEST_SUITE_P(Native, EachCudaBuild, ::testing::Values("launches_O0", "launches_O2"));

TEST_P(EachCudaBuild, ALaunchIsAtTheLineWithTheChevrons) {
  record({kPrograms + GetParam() + "g"});
  EXPECT_EQ(launches().size(), 9);
  EXPECT_THAT(misplaced("launches.cu"), IsEmpty());
}

TEST_P(EachCudaBuild, WithoutDebugInformationALaunchIsInItsCaller) {
  record({kPrograms + GetParam()});
  EXPECT_THAT(sites(), ::testing::AllOf(Not(IsEmpty()), Each(std::string("main in ") + GetParam())));
}

}  // namespace
}  // namespace warpsight::testing
