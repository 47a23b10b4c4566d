#pragma once

#include <dlfcn.h>

#include <optional>
#include <string>
#include <string_view>

#include "probe/answer.h"

namespace warpsight::probe {

// A vendor's library whose functions return 0 or an error code. Calls go by name and need no header, so the
// probe builds without a toolkit; the arguments' types must be exactly the function's.
class Library {
 public:
  // Gives a code's meaning, or null.
  using Describe = const char* (*)(void* handle, int code);

  Library(void* handle, Describe describe) : handle_(handle), describe_(describe) {}

  // Answers `key` with the library's path, or with why it cannot be loaded.
  static std::optional<Library> open(std::string_view key, const char* name, Describe describe);

  // On failure it answers why `key` has no value, and returns false.
  template <class... Arguments>
  bool call(std::string_view key, const char* function, Arguments... arguments) const {
    const std::optional<int> code = try_call(function, arguments...);
    if (code != 0) answer_error(key, code ? explain(*code) : std::string("this version lacks ") + function);
    return code == 0;
  }

  // Empty if the library lacks the function.
  template <class... Arguments>
  std::optional<int> try_call(const char* function, Arguments... arguments) const {
    const auto found = find<Arguments...>(function);
    if (!found) return std::nullopt;
    return found(arguments...);
  }

  // Null if the library lacks the function.
  template <class... Arguments>
  auto find(const char* function) const {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, function));
  }

  std::string explain(int code) const;

 private:
  void* handle_;
  Describe describe_;
};

}  // namespace warpsight::probe
