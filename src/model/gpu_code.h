#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

// The machine code of a GPU module, and where it came from.
namespace warpsight::model {

struct SourceLine {
  std::string file;
  u64 line = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 that it objects to is the compiler's
  auto operator<=>(const SourceLine&) const = default;
};

struct Instruction {
  u64 offset = 0;
  std::string text;               // empty without a disassembler
  std::string label;              // if something jumps here
  std::vector<SourceLine> lines;  // its own, and then those that it was inlined into
};

struct GpuFunction {
  std::string name;  // mangled
  std::vector<Instruction> instructions;
};

// What to read of a module.
struct CodeChoice {
  std::function<bool(std::string_view)> takes_function;  // by its mangled name
  bool with_text = true;                                 // which takes about a second
};

struct GpuCode {
  std::vector<GpuFunction> functions;
  std::map<std::string, u64> file_bytes;  // the sizes that the compiler saw, where it noted them
  std::optional<std::string> why_no_text;
};

}  // namespace warpsight::model
