#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "launch/recording.h"

namespace warpsight::launch {

// The collector that was installed with this program.
Result<std::string> find_collector();

// Sets the variables that make the driver and NVTX load the collector into every process started from here.
// Returns a warning for each other tool that this displaces.
std::vector<std::string> inject(const std::string& collector, const Recording& recording,
                                const std::string& mailbox);

// Whether a process that inherited those variables still runs, as a daemon or a child in the background does.
bool has_injected_survivors();

}  // namespace warpsight::launch
