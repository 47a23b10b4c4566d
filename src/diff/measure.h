#pragma once

#include "analysis/filter.h"
#include "diff/profile.h"
#include "model/parallel.h"

namespace warpsight::diff {

// The profile of one run. It is an error if the filter leaves no GPU work. `progress` may be null.
Result<Profile> measure(const model::Job& job, const analysis::Filter& filter, model::Progress* progress);

}  // namespace warpsight::diff
