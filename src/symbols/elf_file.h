#pragma once

#include <libelf.h>

#include <memory>
#include <optional>

#include "base/file.h"
#include "symbols/symbol.h"

namespace warpsight::symbols {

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
