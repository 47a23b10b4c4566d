#pragma once

#include "model/source.h"

namespace warpsight::model {

// Puts the processes of other hosts on the first host's clock, as far as their collectives show a difference,
// and says what it did.
void align_hosts(const std::vector<std::unique_ptr<Source>>& sources, Quality& quality);

}  // namespace warpsight::model
