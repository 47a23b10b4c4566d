#pragma once

#include <gelf.h>

#include <memory>
#include <optional>

#include "base/file.h"
#include "symbols/symbol.h"

namespace warpsight::symbols {

template <class Visit>
void for_each_section(Elf* elf, const Visit& visit) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) visit(section, header);
  }
}

class ElfFile {
 public:
  // Empty unless it is a regular ELF file of that build.
  static std::optional<ElfFile> open(const std::string& path, const std::string& build_id);

  Elf* handle() const { return elf_.get(); }
  // Empty if there is none.
  std::string_view section(std::string_view name) const;
  // Names the functions of the addresses that have none, from the table of that SHT_ type.
  void name_functions(Elf64_Word table_type, Symbols& symbols) const;

 private:
  File file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

}  // namespace warpsight::symbols
