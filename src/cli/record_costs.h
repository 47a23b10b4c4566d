#pragma once

#include "handoff/options.h"
#include "launch/recording.h"

namespace warpsight::cli {

// After the target has ended with `status`: puts this machine's costs beside the file of each process that
// used a GPU, and measures them first if the cache has none and that disturbs nobody. It cannot fail.
void attach_costs(const launch::Recording& recording, const handoff::Options& options, int status);

}  // namespace warpsight::cli
