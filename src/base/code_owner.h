#pragma once

#include <string_view>

// Tells from a path whose code it holds.
namespace warpsight {

// The earlier, the more a place in it tells the user.
enum class CodeOwner {
  user,
  package,    // installed, and no framework: the application itself, if it was started by a console script
  framework,  // PyTorch, cuBLAS, MPI, Thrust and their like
  system,     // the GPU's driver and runtime, the C library, the interpreter and its standard library
};

CodeOwner owner_of_binary(std::string_view path);
CodeOwner owner_of_native_source(std::string_view path);
// A relative path may be relative to site-packages or the standard library, as PyTorch's profiler gives them.
CodeOwner owner_of_python_source(std::string_view path);

inline std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// "torch" for .../site-packages/torch/nn/module.py and for torch/nn/module.py. Empty for other full paths.
std::string_view python_package(std::string_view path);

}  // namespace warpsight
