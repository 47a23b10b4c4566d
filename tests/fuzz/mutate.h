#pragma once

#include <random>
#include <string>

namespace warpsight::fuzz {

// One random change to a text's numbers, words, lines or bytes.
void mutate(std::string& text, std::mt19937_64& random);

}  // namespace warpsight::fuzz
