#include "base/build_id.h"

#include <elf.h>
#include <sys/stat.h>

#include <cstring>

namespace warpsight {

std::string build_id_in_notes(std::string_view notes) {
  constexpr std::string_view kOwner("GNU\0", 4), kDigits = "0123456789abcdef";
  constexpr size_t kLongestId = 64;
  const auto padded = [](size_t size) { return (size + 3) & ~size_t{3}; };
  for (Elf64_Nhdr note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const size_t content = sizeof note + padded(note.n_namesz), end = content + padded(note.n_descsz);
    if (end > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, note.n_namesz) == kOwner) {
      std::string id;
      for (const char byte : notes.substr(content, note.n_descsz).substr(0, kLongestId)) {
        id += {kDigits[static_cast<unsigned char>(byte) >> 4], kDigits[byte & 15]};
      }
      return id;
    }
    notes.remove_prefix(end);
  }
  return {};
}

std::string build_id_from_status(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return "size" + std::to_string(status.st_size) + "time" + std::to_string(status.st_mtim.tv_sec) + "n" +
         std::to_string(status.st_mtim.tv_nsec);
}

}  // namespace warpsight
