#pragma once

#include <string_view>

#include "schema/table.h"

// What a GPU's counter hardware read. Times and ids are as in events.h.
namespace warpsight::schema {

// One metric of one launch, read by replaying its kernel.
struct Counter {
  static constexpr Table kTable = Table::counter;
  // Measured only in case no later launch of its variant is.
  static constexpr u64 kFirstLaunch = 1;

  u64 start = kAbsent;  // when it was read, inside the launching call
  u64 device = kAbsent, context = kAbsent, correlation = kAbsent;
  u64 variant = kAbsent;  // numbers the process's kernels by code and launch shape
  StringId metric = StringId::absent, unit = StringId::absent;
  u64 value = kAbsent;  // the bits of a double; absent if it has none, as a quotient by zero
  u64 flags = 0;
};

// What a whole GPU did in one interval, for any process. Intervals do not overlap, and there may be gaps.
// A column is absent if the GPU cannot sample it. Coarse samples have only the bytes and `dram`.
struct CounterSample {
  static constexpr Table kTable = Table::counter_sample;
  // Other processes had a context on this GPU.
  static constexpr u64 kOtherProcesses = 1;
  // The sampling hardware overflowed, and samples before this one were lost.
  static constexpr u64 kAfterOverflow = 2;
  // The key of a Property: how often that happened.
  static constexpr std::string_view kOverflowsProperty = "counter_sample_overflows";
  // The value of property::kCounterSamples if another process or tool had the counters.
  static constexpr std::string_view kHeldElsewhere = "held elsewhere";
  // The value of a load when its unit works at its peak for the whole interval.
  static constexpr u64 kPeak = 100'000;

  u64 start = kAbsent, end = kAbsent;
  u64 device = kAbsent;
  u64 dram_read_bytes = kAbsent, dram_write_bytes = kAbsent;
  u64 pcie_read_bytes = kAbsent, pcie_write_bytes = kAbsent;  // received and sent by the GPU
  u64 nvlink_read_bytes = kAbsent, nvlink_write_bytes = kAbsent;
  // Loads. `active` is the multiprocessors with a warp, `issue` their instructions, `warps` those resident.
  u64 dram = kAbsent, l2 = kAbsent, l1 = kAbsent;
  u64 active = kAbsent, issue = kAbsent, tensor = kAbsent, fma = kAbsent, fp64 = kAbsent, warps = kAbsent;
  u64 flags = 0;
  u64 cycles = kAbsent;  // of the multiprocessors' clock, which slows down under load
};

// How often warps were found at one instruction in one state, since the last such row.
struct PcSample {
  static constexpr Table kTable = Table::pc_sample;

  u64 start = kAbsent;  // when the samples were fetched, which may be long after they were taken
  u64 device = kAbsent, context = kAbsent;
  u64 code = kAbsent;                    // the checksum of the module, which names its file in the recording
  StringId function = StringId::absent;  // mangled
  u64 offset = kAbsent;                  // of the instruction in that function
  StringId reason = StringId::absent;    // the vendor's name for the state
  u64 samples = kAbsent;
  u64 samples_not_issued = kAbsent;  // those at which the scheduler issued nothing at all
};

}  // namespace warpsight::schema
