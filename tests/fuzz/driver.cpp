// Stands in for libFuzzer: runs a target on its seeds, and then on mutations that are the same every time.

#include <cstdio>
#include <fstream>

#include "base/file.h"
#include "base/strings.h"
#include "mutate.h"
#include "target.h"

int main(int argc, char** argv) try {
  using namespace warpsight;
  if (const auto input = argc == 2 ? read_file(argv[1]) : Error{}) {
    fuzz::run(*input);
    return 0;
  }
  const auto rounds = argc == 3 ? parse_count(argv[1]) : std::nullopt;
  if (!rounds) {
    std::fprintf(stderr, "usage: %s INPUT, or ROUNDS and a file for the latest input\n", argv[0]);
    return 2;
  }
  std::fprintf(stderr, "After a failure, this repeats it: %s %s\n", argv[0], argv[2]);
  const std::vector<std::string> seeds = fuzz::seeds();
  fuzz::require(!seeds.empty(), "there are seeds");
  std::mt19937_64 random;
  for (size_t round = 0; round < seeds.size() + *rounds; ++round) {
    std::string input = seeds[round % seeds.size()];
    for (u64 left = round < seeds.size() ? 0 : 1 + random() % 8; left > 0; --left)
      fuzz::mutate(input, random);
    // Some file systems write a file to disk at once if it replaces another's content.
    std::remove(argv[2]);
    std::ofstream(argv[2], std::ios::binary) << input;
    fuzz::run(input);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
