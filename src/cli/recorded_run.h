#pragma once

#include <functional>

#include "handoff/options.h"
#include "launch/injection.h"
#include "launch/target.h"

namespace warpsight::cli {

struct Ending {
  int status = 0;  // as a shell gives it
  bool started = false;
};

// Called about twenty times a second while the target runs.
using Meanwhile = std::function<void(const launch::Target&)>;

// Runs the command to its end, and says why if it cannot be started.
Ending run_target(const std::vector<std::string>& command, const Meanwhile& meanwhile);

// The options that the collector will find in the environment. The first bad one is the error.
Result<handoff::Options> options_in_environment();

// One run of a command with the collector in it. Each has a run id of its own, also in a shared folder.
class RecordedRun {
 public:
  // Finds the collectors and makes the folder, as launch::Recording::create does.
  static Result<RecordedRun> create(const std::string& folder);

  RecordedRun another() const { return {collectors_, recording_.another()}; }

  const launch::Recording& recording() const { return recording_; }
  // The options are those in the environment. Symbols are stored afterwards.
  Ending run(const std::vector<std::string>& command, const std::string& mailbox,
             const Meanwhile& meanwhile) const;

 private:
  RecordedRun(launch::Collectors collectors, launch::Recording recording)
      : collectors_(std::move(collectors)), recording_(std::move(recording)) {}

  launch::Collectors collectors_;
  launch::Recording recording_;
};

}  // namespace warpsight::cli
