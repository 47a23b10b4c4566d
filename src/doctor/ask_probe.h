#pragma once

#include <optional>
#include <string>
#include <vector>

#include "doctor/facts.h"
#include "doctor/interruptions.h"

namespace warpsight::doctor {

struct ProbeSetup {
  std::vector<std::string> arguments;  // after the question
  // Replaces this process's. The probe's standard error is then dropped.
  std::optional<std::vector<std::string>> environment;
  Interruptions* interruptions = nullptr;  // one of them ends the probe
};

// Runs the probe of the installation at `prefix` on one question, and adds its answers. One that crashes or
// outlasts the limit is noted in `probe_failures`, and what it had answered by then is kept.
void ask_probe(const std::string& prefix, const std::string& question, Nanoseconds limit, Machine& machine,
               const ProbeSetup& setup = {});

}  // namespace warpsight::doctor
