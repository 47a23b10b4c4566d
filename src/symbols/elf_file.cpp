#include "symbols/elf_file.h"

#include <fcntl.h>
#include <gelf.h>

#include <cstring>
#include <filesystem>

#include "base/build_id.h"

namespace warpsight::symbols {
namespace {

std::string_view bytes_of(Elf_Scn* section) {
  const Elf_Data* data = elf_rawdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

}  // namespace

std::optional<ElfFile> ElfFile::open(const std::string& path, const std::string& build_id) {
  // The path comes from a recording, and opening a pipe or a device could block.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  auto file = File::open(path, O_RDONLY);
  if (!file || elf_version(EV_CURRENT) == EV_NONE) return std::nullopt;
  ElfFile opened;
  opened.file_ = std::move(*file);
  opened.elf_.reset(elf_begin(opened.file_.descriptor(), ELF_C_READ_MMAP, nullptr));
  if (elf_kind(opened.handle()) != ELF_K_ELF) return std::nullopt;

  std::string found;
  for_each_section(opened.handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type == SHT_NOTE && found.empty()) found = build_id_in_notes(bytes_of(section));
  });
  if (found != build_id && build_id_from_status(path) != build_id) return std::nullopt;
  return opened;
}

std::string_view ElfFile::section(std::string_view name) const {
  size_t names = 0;
  std::string_view bytes;
  if (elf_getshdrstrndx(handle(), &names) != 0) return bytes;
  for_each_section(handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    const char* text = elf_strptr(handle(), names, header.sh_name);
    if (text != nullptr && text == name) bytes = bytes_of(section);
  });
  return bytes;
}

void ElfFile::name_functions(Elf64_Word table_type, Symbols& symbols) const {
  for_each_section(handle(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    Elf_Data* table = header.sh_type == table_type ? elf_getdata(section, nullptr) : nullptr;
    GElf_Sym entry;
    for (int index = 0; table != nullptr && gelf_getsym(table, index, &entry) != nullptr; ++index) {
      if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF) continue;
      for (auto inside = symbols.lower_bound(entry.st_value);
           inside != symbols.end() && inside->first - entry.st_value < entry.st_size; ++inside) {
        std::string& function = inside->second.front().function;
        const char* name = function.empty() ? elf_strptr(handle(), header.sh_link, entry.st_name) : nullptr;
        // Without the optimiser's suffixes, such as .isra.0 and .cold.
        if (name != nullptr) function.assign(name, std::strcspn(name, "."));
      }
    }
  });
}

}  // namespace warpsight::symbols
