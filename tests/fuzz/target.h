#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/scratch.h"

namespace warpsight::fuzz {

// Each file in targets/ defines these two.
void run(std::string_view input);
std::vector<std::string> seeds();

// Ends the program, so that the input is kept.
void require(bool holds, std::string_view promise);

// The files of tests/fuzz/seeds/NAME: made-up inputs, and every input that once failed.
std::vector<std::string> stored_seeds(const std::string& name);

// One folder, emptied at each call.
const testing::Scratch& fresh_folder();

}  // namespace warpsight::fuzz
