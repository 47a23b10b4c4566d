#pragma once

#include <string>

namespace warpsight::probe {

// The fused multiply-adds that a thread of fma_f32 or fma_f64 does in one round.
inline constexpr unsigned kFmasInRound = 256;
// The bytes that a thread of `read` or `copy` takes at a time. A buffer must hold whole steps of its grid.
inline constexpr unsigned kBytesInStep = 64;

// PTX for these kernels, which all end by themselves:
//   fill(to, words, keep, set)       writes random words, masked by `keep` and with the bits of `set`
//   read(from, bytes, rounds)        reads a buffer past L1, again and again
//   copy(from, to)                   copies one step of its grid
//   fma_f32, fma_f64(sink, rounds)   do nothing but arithmetic
std::string peak_kernels();

}  // namespace warpsight::probe
