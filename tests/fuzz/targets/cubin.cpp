// The input is a cubin, plain or as a recording stores it.

#include "symbols/cubin.h"

#include <filesystem>

#include "base/file.h"
#include "format/code_file.h"
#include "target.h"

namespace warpsight::fuzz {

void run(std::string_view input) {
  const auto unpacked = format::read_code(fresh_folder().write("code", input));
  const auto code = symbols::read_cubin(unpacked ? *unpacked : std::string(input),
                                        {[](std::string_view) { return true; }, false});
  if (!code) require(!code.error().message.empty(), "a refusal has a reason");
}

std::vector<std::string> seeds() {
  std::vector<std::string> all;
  for (const auto& entry :
       std::filesystem::directory_iterator(WARPSIGHT_SOURCE_DIR "/tests/format/version-1/deep/cubins")) {
    all.push_back(*format::read_code(entry.path()));
    all.push_back(*read_file(entry.path()));
  }
  return all;
}

}  // namespace warpsight::fuzz
