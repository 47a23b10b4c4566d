#pragma once

#include "base/strings.h"
#include "handoff/options.h"

namespace warpsight::handoff {

// --metrics, --source and --sample-counters each need the GPU's counter hardware to themselves. It leaves the
// first of them on, and if there were more it returns their flags, that one first.
inline std::vector<std::string> keep_one_mode(Options& options) {
  std::vector<std::string> asked;
  if (options.metrics) asked.emplace_back("--metrics");
  if (options.source) asked.emplace_back("--source");
  if (options.sample_counters) asked.emplace_back("--sample-counters");
  if (asked.size() < 2) return {};
  options.source &= !options.metrics;
  options.sample_counters = false;
  return asked;
}

inline std::string describe_clash(const std::vector<std::string>& modes) {
  return join(modes, " and ") + " cannot share a run, since each needs the GPU's counters to itself.";
}

}  // namespace warpsight::handoff
