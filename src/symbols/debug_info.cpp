#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <filesystem>
#include <set>

// libdw alone: libdwfl would ask debuginfod servers for what is missing.
namespace warpsight::symbols {
namespace {

constexpr int kDeepestNesting = 512;

template <class Visit>
void for_each_address_in(Dwarf_Die& die, const Symbols& symbols, const Visit& visit) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // The linker moves the functions that it discards to 0.
    if (start == 0) continue;
    for (auto inside = symbols.lower_bound(start); inside != symbols.end() && inside->first < end; ++inside) {
      visit(inside->first);
    }
  }
}

std::string text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

u64 number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &number) == 0 ? number : 0;
}

std::string function_of(Dwarf_Die& die) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (std::string text = text_of(die, name); !text.empty()) return text;
  }
  return {};
}

// One compilation unit. Its tree is walked once for all addresses.
class Unit {
 public:
  // The two differ if the unit was split off into a .dwo file.
  Unit(Dwarf_Die lines, Dwarf_Die tree, Symbols& symbols)
      : lines_(lines), tree_(tree), folder_(text_of(lines, DW_AT_comp_dir)), symbols_(symbols) {}

  void read(const std::set<u64>& addresses) {
    find_scopes(tree_, 0);
    for (const u64 address : addresses) {
      Dwarf_Line* row = dwarf_getsrc_die(&lines_, address);
      int line = 0;
      if (row == nullptr || dwarf_lineno(row, &line) != 0) continue;
      std::vector<Symbol> chain(std::max<size_t>(1, scopes_[address].size()));
      for (size_t depth = 0; depth < scopes_[address].size(); ++depth) {
        Dwarf_Die& scope = scopes_[address][depth];
        chain[depth].function = function_of(scope);
        if (depth > 0) place_call(scope, chain[depth - 1]);
      }
      chain.back().file = whole_path(dwarf_linesrc(row, nullptr, nullptr));
      chain.back().line = static_cast<u64>(line);
      symbols_[address] = std::move(chain);
    }
  }

 private:
  // It looks inside functions that do not hold an address too, since a lambda's code lies outside its
  // parent's.
  void find_scopes(Dwarf_Die& parent, int depth) {
    Dwarf_Die die;
    if (depth > kDeepestNesting || dwarf_child(&parent, &die) != 0) return;
    do {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
        for_each_address_in(die, symbols_, [&](u64 address) {
          if (tag == DW_TAG_subprogram) scopes_[address].clear();
          scopes_[address].push_back(die);
        });
      }
      if (dwarf_haschildren(&die) != 0) find_scopes(die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
  }

  void place_call(Dwarf_Die& inlined, Symbol& caller) {
    Dwarf_Files* files = nullptr;
    if (dwarf_getsrcfiles(&tree_, &files, nullptr) != 0) return;
    caller.file = whole_path(dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr));
    caller.line = number_of(inlined, DW_AT_call_line);
  }

  std::string whole_path(const char* path) const {
    return path != nullptr ? (folder_ / path).lexically_normal().string() : "";
  }

  Dwarf_Die lines_, tree_;
  const std::filesystem::path folder_;
  Symbols& symbols_;
  std::map<u64, std::vector<Dwarf_Die>> scopes_;  // outermost first
};

}  // namespace

bool read_debug_info(const ElfFile& file, Symbols& symbols) {
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr),
                                                      dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root, split;
  std::uint8_t type = 0;
  bool has_units = false;
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, &type, &root, &split) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    has_units = true;
    std::set<u64> addresses;
    for_each_address_in(root, symbols, [&](u64 address) {
      // Every unit that uses an inline function may claim the one copy that was kept.
      if (symbols[address].back().line == 0) addresses.insert(address);
    });
    const bool is_split = type == DW_UT_skeleton && split.addr != nullptr;
    if (!addresses.empty()) Unit(root, is_split ? split : root, symbols).read(addresses);
  }
  return has_units;
}

}  // namespace warpsight::symbols
