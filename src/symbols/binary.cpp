#include "symbols/binary.h"

#include <algorithm>
#include <filesystem>

#include "base/code_owner.h"
#include "symbols/debug_info.h"

namespace warpsight::symbols {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::optional<ElfFile> open_debug_file(const ElfFile& binary, const std::string& path,
                                       const std::string& id) {
  const std::string_view link = binary.section(".gnu_debuglink");
  const std::string name(link.substr(0, link.find('\0')));
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  for (const std::string& candidate : {(folder / name).string(), (folder / ".debug" / name).string(),
                                       "/usr/lib/debug/.build-id/" + id.substr(0, 2) + "/" +
                                           id.substr(std::min<size_t>(2, id.size())) + ".debug"}) {
    if (auto file = ElfFile::open(candidate, id)) return file;
  }
  return std::nullopt;
}

// Host and device compilers mangle a name with internal linkage differently up to the function's own name.
std::string_view without_linkage(std::string_view name) {
  constexpr std::string_view kUnnamed = "_GLOBAL__N_1";
  if (name.starts_with("_ZL")) return name.substr(3);
  const size_t at = name.rfind(kUnnamed);
  return at != kNowhere ? name.substr(at + kUnnamed.size()) : name;
}

// A kernel's host function has the kernel's name, which the program holds as text in order to register it.
void mark_kernel_wrappers(const ElfFile& binary, Symbols& symbols) {
  constexpr size_t kLongestSearch = 64 * kMiB;
  const std::string_view constants = binary.section(".rodata").substr(0, kLongestSearch);
  std::vector<std::string_view> kernels;
  for (size_t at = constants.find("_Z"); at != kNowhere;
       at = constants.find("_Z", at + kernels.back().size())) {
    kernels.push_back(constants.substr(at, constants.find('\0', at) - at));
  }
  for (auto& [address, chain] : symbols) {
    Symbol& outermost = chain.front();
    if (outermost.line != 0 || !outermost.function.starts_with("_Z")) continue;
    const std::string_view tail = without_linkage(outermost.function);
    outermost.is_kernel_wrapper =
        std::any_of(kernels.begin(), kernels.end(), [&](auto kernel) { return kernel.ends_with(tail); });
  }
}

}  // namespace

std::optional<Symbols> look_up(const std::string& path, const std::string& build_id,
                               const std::set<u64>& addresses) {
  const auto binary = ElfFile::open(path, build_id);
  if (!binary) return std::nullopt;
  Symbols symbols;
  for (const u64 address : addresses) symbols[address].resize(1);
  if (owner_of_binary(path) == CodeOwner::user) {
    if (!read_debug_info(*binary, symbols)) {
      if (const auto separate = open_debug_file(*binary, path, build_id)) {
        read_debug_info(*separate, symbols);
        separate->name_functions(SHT_SYMTAB, symbols);
      }
    }
    binary->name_functions(SHT_SYMTAB, symbols);
    if (!binary->section(".nvFatBinSegment").empty()) mark_kernel_wrappers(*binary, symbols);
  }
  binary->name_functions(SHT_DYNSYM, symbols);
  return symbols;
}

}  // namespace warpsight::symbols
