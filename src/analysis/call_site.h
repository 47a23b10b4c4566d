#pragma once

#include <compare>
#include <optional>
#include <string>

#include "model/process.h"

namespace warpsight::analysis {

// The place in a program that a stack is blamed on. Texts are empty if unknown, and paths are whole.
struct CallSite {
  std::string file, function, module;
  std::optional<u64> line;
  bool line_is_function_start = false;  // the input does not say where in the function it was

  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 that it objects to is the compiler's
  auto operator<=>(const CallSite&) const = default;
  // "train.py:42 (step)", "function step at train.py:40", or without debug information "main in app".
  std::string text() const;
};

enum class Framework { none, pytorch, jax, tensorflow, cupy };

// The innermost frame in the user's own code or, if there is none, the library frame that says most. Empty
// if the stack is absent or holds only the driver's and the system's frames. It walks the stack: keep the
// answer for each id.
std::optional<CallSite> call_site(const model::Process& process, u64 stack);

// PyTorch's profiler does not sample: there, a call without a stack is on a thread that runs no Python.
inline bool stacks_are_sampled(const model::Process& process) {
  return process.text(schema::property::kImportedFrom) != "kineto";
}

// The framework that made the call. With an absent stack, the one that the process uses; that reads all its
// frames.
Framework framework_of(const model::Process& process, u64 stack);

}  // namespace warpsight::analysis
