#pragma once

#include <cstdint>

#include "base/units.h"

namespace warpsight::collector {

// How to get from a frame at one instruction to its caller's. The CFA is the caller's stack pointer.
struct UnwindRule {
  enum class Cfa : std::uint8_t { unknown, from_sp, from_fp, stored_at_fp };
  enum class Saved : std::uint8_t { unchanged, at_cfa, at_fp, lost };
  struct Register {
    Saved saved = Saved::unchanged;
    std::int64_t offset = 0;
  };

  Cfa cfa = Cfa::unknown;
  std::int64_t cfa_offset = 0;
  Register return_address, fp;

  // For when the frame pointer's value is not known.
  u64 fp_set_at = 0;             // the instruction after the one that set it
  std::int64_t lowest_save = 0;  // of any register, from the CFA
};

// From a module's .eh_frame_hdr, with guarded reads. Cfa::unknown if there is no rule that we can follow.
//
// The compiler's own unwinder looks a rule up anew for every frame, can take the loader's lock, aborts on
// tables that it does not know, and cannot walk another thread's stack.
UnwindRule find_unwind_rule(u64 unwind_index, u64 instruction);

}  // namespace warpsight::collector
