#include "symbols/cubin.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>

#include "symbols/disassembler.h"
#include "symbols/elf_file.h"

namespace warpsight::symbols {
namespace {

// From Volta on.
constexpr u64 kInstructionBytes = 16;
constexpr size_t kDeepestInlining = 256;

// Every function begins at 0 in a section of its own, so only relocations tell their line tables apart. Each
// gets a range of addresses here, in the table's order, which libdw's links between inlined lines rely on.
constexpr int kRangeBits = 32;

class CubinReader {
 public:
  explicit CubinReader(std::string bytes) : bytes_(std::move(bytes)) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
  }

  Status find_functions(const std::function<bool(std::string_view)>& wanted) {
    GElf_Ehdr header;
    if (gelf_getehdr(elf_.get(), &header) == nullptr || elf_getshdrstrndx(elf_.get(), &names_) != 0)
      return Error{"it is damaged"};
    if (header.e_machine != EM_CUDA)
      return Error{"it is a program for the host. `cuobjdump -xelf all` takes the cubins out of it"};
    // Each function has a section of its own, so together they fit into the file.
    u64 room = bytes_.size();
    for_each_section(elf_.get(), [&](Elf_Scn* section, const GElf_Shdr& table) {
      if (table.sh_type != SHT_SYMTAB) return;
      symbols_ = elf_getdata(section, nullptr);
      GElf_Sym symbol;
      for (int index = 0; gelf_getsym(symbols_, index, &symbol) != nullptr; ++index) {
        const char* name = elf_strptr(elf_.get(), table.sh_link, symbol.st_name);
        // One that begins further on is a subroutine, and its samples count as its caller's.
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_value != 0 || name == nullptr || symbol.st_size > room || !wanted(name)) {
          continue;
        }
        if (!by_section_.try_emplace(symbol.st_shndx, code.functions.size()).second) continue;
        room -= symbol.st_size;
        indices.push_back(static_cast<u64>(index));
        model::GpuFunction& function = code.functions.emplace_back(model::GpuFunction{name});
        for (u64 offset = 0; offset < symbol.st_size; offset += kInstructionBytes)
          function.instructions.push_back({offset});
      }
    });
    return symbols_ != nullptr ? Status() : Error{"it is damaged"};
  }

  void find_lines() {
    for_each_section(elf_.get(), [&](Elf_Scn* section, const GElf_Shdr& header) {
      GElf_Shdr target;
      if ((header.sh_type != SHT_REL && header.sh_type != SHT_RELA) ||
          gelf_getshdr(elf_getscn(elf_.get(), header.sh_info), &target) == nullptr) {
        return;
      }
      const char* name = elf_strptr(elf_.get(), names_, target.sh_name);
      if (name != nullptr && std::strcmp(name, ".debug_line") == 0) relocate(section, header, target);
    });
    const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr),
                                                        dwarf_end);
    Dwarf_CU* unit = nullptr;
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    for (Dwarf_Off at = 0;
         dwarf && dwarf_next_lines(dwarf.get(), at, &at, &unit, nullptr, nullptr, &lines, &count) == 0;) {
      rows_.clear();
      for (size_t row = 0; row < count; ++row) rows_[dwarf_onesrcline(lines, row)] = row;
      for (size_t row = 0, first = 0; row + 1 < count; ++row) {
        bool ends_sequence = true;
        dwarf_lineendsequence(dwarf_onesrcline(lines, row), &ends_sequence);
        if (ends_sequence) first = row + 1;
        if (!ends_sequence) place(lines, row, first);
      }
    }
  }

  model::GpuCode code;
  std::vector<u64> indices;  // of each function's symbol

 private:
  void relocate(Elf_Scn* section, const GElf_Shdr& header, const GElf_Shdr& target) {
    Elf_Data* entries = elf_getdata(section, nullptr);
    for (int index = 0;; ++index) {
      GElf_Rela entry{};
      if (GElf_Rel plain; header.sh_type == SHT_REL && gelf_getrel(entries, index, &plain) != nullptr) {
        entry = {plain.r_offset, plain.r_info, 0};
      } else if (header.sh_type == SHT_REL || gelf_getrela(entries, index, &entry) == nullptr) {
        return;
      }
      GElf_Sym symbol;
      u64 address = 0;
      const u64 at = target.sh_offset + entry.r_offset;
      if (gelf_getsym(symbols_, static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol) == nullptr ||
          GELF_ST_TYPE(symbol.st_info) != STT_FUNC || at > bytes_.size() - sizeof address) {
        continue;
      }
      if (header.sh_type == SHT_REL) std::memcpy(&address, &bytes_[at], sizeof address);
      address += (entry.r_offset << kRangeBits) + symbol.st_value + static_cast<u64>(entry.r_addend);
      std::memcpy(&bytes_[at], &address, sizeof address);
      if (const auto function = by_section_.find(symbol.st_shndx); function != by_section_.end())
        by_range_[entry.r_offset] = function->second;
    }
  }

  // The compiler numbers the rows from the first of their sequence, and libdw from the first of the table.
  Dwarf_Line* inlined_into(Dwarf_Lines* lines, Dwarf_Line* line, size_t first) const {
    const auto row = rows_.find(dwarf_linecontext(lines, line));
    return row != rows_.end() ? dwarf_onesrcline(lines, first + row->second) : nullptr;
  }

  // A row holds up to the next one's address.
  void place(Dwarf_Lines* lines, size_t row, size_t first) {
    Dwarf_Line* line = dwarf_onesrcline(lines, row);
    Dwarf_Addr start = 0, end = 0;
    dwarf_lineaddr(line, &start);
    dwarf_lineaddr(dwarf_onesrcline(lines, row + 1), &end);
    const auto function = by_range_.find(start >> kRangeBits);
    if (start == end || function == by_range_.end()) return;

    std::vector<model::SourceLine> chain;
    for (size_t depth = 0; line != nullptr && depth < kDeepestInlining;
         ++depth, line = inlined_into(lines, line, first)) {
      int number = 0;
      Dwarf_Word bytes = 0;
      const char* path = dwarf_linesrc(line, nullptr, &bytes);
      if (path == nullptr || dwarf_lineno(line, &number) != 0 || number <= 0) continue;
      chain.push_back({std::filesystem::path(path).lexically_normal(), static_cast<u64>(number)});
      if (bytes > 0) code.file_bytes[chain.back().file] = bytes;
    }
    const u64 base = function->first << kRangeBits;
    std::vector<model::Instruction>& instructions = code.functions[function->second].instructions;
    auto inside = std::partition_point(instructions.begin(), instructions.end(),
                                       [&](const auto& one) { return one.offset < start - base; });
    for (; inside != instructions.end() && inside->offset < end - base; ++inside) inside->lines = chain;
  }

  std::string bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  size_t names_ = 0;
  Elf_Data* symbols_ = nullptr;
  std::map<u64, size_t> by_section_, by_range_;  // to places in code.functions
  std::map<const Dwarf_Line*, size_t> rows_;
};

}  // namespace

Result<model::GpuCode> read_cubin(const std::string& bytes, const model::CodeChoice& choice) {
  CubinReader reader(bytes);
  if (const Status found = reader.find_functions(choice.takes_function); !found) return found.error();
  if (reader.indices.empty()) return reader.code;
  if (const Status done =
          choice.with_text ? disassemble(bytes, reader.indices, reader.code.functions) : Status();
      !done)
    reader.code.why_no_text = done.error().message;
  reader.find_lines();
  return std::move(reader.code);
}

}  // namespace warpsight::symbols
