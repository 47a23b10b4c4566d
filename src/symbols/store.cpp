#include "symbols/store.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <random>

#include "base/file.h"
#include "base/limits.h"
#include "base/strings.h"
#include "format/folder.h"

namespace warpsight::symbols {
namespace {

namespace fs = std::filesystem;

constexpr u64 kLargestFileMib = 256;

// FNV-1a. As part of the name it checks the file, and makes ranks that found the same share one.
std::string name_for(const std::string& build_id, std::string_view content) {
  u64 hash = 0xcbf29ce484222325;
  for (const char byte : content) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("{}-{:016x}{}", build_id, hash, format::kSymbolsExtension);
}

std::string_view next_field(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(std::min(rest.size(), field.size() + 1));
  return field;
}

Symbols parse(std::string_view rest) {
  Symbols symbols;
  while (!rest.empty()) {
    const u64 address = parse_count(next_field(rest)).value_or(0);
    symbols[address].push_back({std::string(next_field(rest)), std::string(next_field(rest)),
                                parse_count(next_field(rest)).value_or(0), next_field(rest) == "1"});
  }
  return symbols;
}

}  // namespace

Store::Store(const std::string& recording) : folder_(format::symbols_folder(recording)) {
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_regular_file(ignored)) names_.insert(entry->path().filename());
  }
}

Symbols Store::read(const std::string& build_id) const {
  Symbols all;
  const std::string prefix = build_id + "-";
  for (auto name = names_.lower_bound(prefix); name != names_.end() && name->starts_with(prefix); ++name) {
    const auto content = read_file_up_to(folder_ + "/" + *name, kLargestFileMib);
    if (content && name_for(build_id, *content) == *name) all.merge(parse(*content));
  }
  return all;
}

Status Store::add(const std::string& build_id, const Symbols& symbols) const {
  if (!std::all_of(build_id.begin(), build_id.end(), [](unsigned char c) { return std::isalnum(c) != 0; })) {
    return Error{"a build id is damaged"};
  }
  std::string content;
  for (const auto& [address, chain] : symbols) {
    for (const Symbol& symbol : chain) {
      content += fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5:d}{0}", '\0', address, symbol.function, symbol.file,
                             symbol.line, symbol.is_kernel_wrapper);
    }
  }
  std::error_code error, ignored;
  fs::create_directory(folder_, ignored);
  const std::string draft = fmt::format("{}/draft-{:08x}", folder_, std::random_device()());
  const auto file = File::open(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return file.error();
  Status written = file->write(content);
  if (written) fs::rename(draft, folder_ + "/" + name_for(build_id, content), error);
  if (error) written = Error{error.message()};
  if (!written) fs::remove(draft, ignored);
  return written;
}

}  // namespace warpsight::symbols
