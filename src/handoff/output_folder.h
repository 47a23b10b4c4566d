#pragma once

#include <string>

#include "base/units.h"

namespace warpsight::handoff {

// Replaces %p (pid), %h (host), %q{VAR} and %%.
Result<std::string> expand_output(const std::string& pattern);
// The same for another process's pid. `subject` is what messages call the pattern.
Result<std::string> expand_name(const std::string& pattern, const std::string& subject, u64 pid);
// The pattern that expands to exactly this path.
std::string escape_output(const std::string& path);

// Creates `folder`, or if that is empty the next warpsight-N, and returns its name. Both are relative to
// `base`, which is the current folder if empty.
Result<std::string> create_output(const std::string& base, const std::string& folder);

}  // namespace warpsight::handoff
