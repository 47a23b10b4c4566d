#pragma once

#include <memory>
#include <vector>

#include "cli/verb.h"

namespace warpsight::cli {

inline constexpr const char* kPurpose = "where a GPU program's time went, and why";

std::vector<VerbUsage> usage_of(const std::vector<std::unique_ptr<Verb>>& verbs);

// Parses the command line, runs the verb that it names, and returns the exit code.
int run_command_line(const std::vector<std::unique_ptr<Verb>>& verbs, int argc, const char* const* argv);

}  // namespace warpsight::cli
