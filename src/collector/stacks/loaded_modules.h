#pragma once

#include <string>
#include <vector>

#include "base/code_owner.h"
#include "base/units.h"

namespace warpsight::collector {

// A mapping of code. All but the first four fields are empty unless it is part of an ELF file.
struct LoadedModule {
  u64 start = 0, end = 0;
  u64 header = 0;  // where the start of the file is mapped
  std::string path;

  u64 bias = 0;          // what the loader added to the file's addresses
  u64 unwind_index = 0;  // the address of .eh_frame_hdr
  std::string build_id;
  CodeOwner owner = CodeOwner::system;
  u64 fingerprint = 0;
  bool is_program = false;  // which cannot be unloaded
};

// Of the start of the file that is mapped there now. Never 0.
u64 fingerprint_at(u64 header);

// Finds the module of an address. It asks /proc and not the loader: a thread may hold the loader's lock while
// it waits for Python's, and a child forked while we held it could never load a library. Not synchronised.
class LoadedModules {
 public:
  // Null if there is no code at that address. Valid until the next call.
  const LoadedModule* find(u64 address);
  // Whether the last look at /proc showed code there.
  bool is_code(u64 address) { return known(address) != nullptr; }
  // Whether a module has been replaced by another since the last call.
  bool take_replaced();

 private:
  LoadedModule* known(u64 address);
  void list();

  std::vector<LoadedModule> modules_;  // by start
  Nanoseconds listed_at_ = 0;
  bool replaced_ = false;
};

}  // namespace warpsight::collector
