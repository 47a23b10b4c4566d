#pragma once

#include <string>
#include <vector>

#include "base/file.h"

namespace warpsight {

// Runs a program, which PATH may find, to its end. Without `input` it reads nothing.
// Returns 0 and sets the wait status, or the errno value if the program could not be started.
int run_program(std::vector<std::string> words, const File* input, const File& output, const File& errors,
                int& status);

}  // namespace warpsight
