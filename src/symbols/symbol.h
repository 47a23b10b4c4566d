#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/units.h"

namespace warpsight::symbols {

// Texts are empty, and the line 0, if unknown.
struct Symbol {
  std::string function;  // usually mangled
  std::string file;
  u64 line = 0;
  bool is_kernel_wrapper = false;
};

// For addresses in one binary: the function that holds each, and then those that are inlined there.
using Symbols = std::map<u64, std::vector<Symbol>>;

}  // namespace warpsight::symbols
