#include "target.h"

#include <cstdio>
#include <filesystem>
#include <set>

#include "base/file.h"

namespace warpsight::fuzz {

namespace fs = std::filesystem;

void require(bool holds, std::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", std::string(promise).c_str());
  std::abort();
}

std::vector<std::string> stored_seeds(const std::string& name) {
  const fs::directory_iterator files(WARPSIGHT_SOURCE_DIR "/tests/fuzz/seeds/" + name);
  std::vector<std::string> contents;
  for (const fs::path& path : std::set<fs::path>(begin(files), end(files)))
    contents.push_back(*read_file(path));
  return contents;
}

const testing::Scratch& fresh_folder() {
  static const testing::Scratch scratch;
  for (const auto& entry : fs::directory_iterator(scratch.path())) fs::remove_all(entry);
  return scratch;
}

}  // namespace warpsight::fuzz
