#pragma once

#include "script.h"
#include "trace.h"

namespace warpsight::testing {

// What things take on the simulated machine, where tracing costs nothing.
inline constexpr u64 kLaunchCall = 4 * kUs, kCopyCall = 3 * kUs, kShortCall = kUs, kMemoryCall = 10 * kUs;
inline constexpr u64 kBetweenCalls = 200, kWakeUp = 2 * kUs, kCopyStart = 2 * kUs;
// In bytes per nanosecond.
inline constexpr u64 kPinnedRate = 20, kPageableRate = 5, kDeviceRate = 1000, kPinningRate = 2;

// Runs the script by the rules of CUDA.
Trace simulate(const Script& script);

}  // namespace warpsight::testing
