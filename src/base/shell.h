#pragma once

#include <string>

// For the commands that messages suggest.
namespace warpsight {

// As a shell takes it.
std::string shell_quoted(const std::string& word);
// The same for a path, which must not pass for an option.
std::string shell_word(const std::string& path);

}  // namespace warpsight
