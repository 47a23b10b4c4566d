#pragma once

#include <set>

#include "base/result.h"
#include "symbols/symbol.h"

namespace warpsight::symbols {

// The `symbols` folder of a recording. Any number of launchers may add to it at once.
class Store {
 public:
  explicit Store(const std::string& recording);

  // What the folder held when this was made. A damaged file counts as missing.
  Symbols read(const std::string& build_id) const;
  Status add(const std::string& build_id, const Symbols& symbols) const;

 private:
  std::string folder_;
  std::set<std::string> names_;
};

}  // namespace warpsight::symbols
