#pragma once

#include <optional>
#include <set>

#include "symbols/symbol.h"

namespace warpsight::symbols {

// Has an entry for each address. Empty if the file is missing or of another build. Of a binary that is not
// the user's own, only the exported names are read.
std::optional<Symbols> look_up(const std::string& path, const std::string& build_id,
                               const std::set<u64>& addresses);

}  // namespace warpsight::symbols
