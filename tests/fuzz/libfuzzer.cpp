// Gives a target to libFuzzer.

#include <cstdint>
#include <fstream>

#include "base/environment.h"
#include "mutate.h"
#include "target.h"

#pragma GCC visibility push(default)
extern "C" {

size_t LLVMFuzzerMutate(std::uint8_t* data, size_t size, size_t most);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const auto folder = warpsight::variable("WARPSIGHT_FUZZ_SEEDS");
  if (!folder) return 0;
  size_t number = 0;
  for (const std::string& seed : warpsight::fuzz::seeds())
    std::ofstream(*folder + "/seed-" + std::to_string(++number), std::ios::binary) << seed;
  std::exit(0);
}

// libFuzzer's own mutations know nothing of words and lines.
size_t LLVMFuzzerCustomMutator(std::uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  std::mt19937_64 random(seed);
  std::string text(data, data + size);
  warpsight::fuzz::mutate(text, random);
  return text.copy(reinterpret_cast<char*>(data), most);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  warpsight::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
}
#pragma GCC visibility pop
