#pragma once

#include "symbols/elf_file.h"

namespace warpsight::symbols {

// Gives the addresses that the file's DWARF covers their lines and inlined functions. False if it has none.
bool read_debug_info(const ElfFile& file, Symbols& symbols);

}  // namespace warpsight::symbols
