// A kernel is held to fewer registers than it has live values, so the compiler keeps some in local memory.
// The fix: lift the limit.
#include "field.h"
#include "run.h"

// Before CUDA 12.4 only launch bounds can set a limit.
#ifndef __maxnreg__
#define __maxnreg__(registers) __launch_bounds__(1024)
#endif

template <int kValues>
__device__ __forceinline__ void advance_ring(float* values, int rounds) {
  float* own = values + blockIdx.x * kBlockSize * kValues + threadIdx.x;
  float ring[kValues];
#pragma unroll
  for (int i = 0; i < kValues; ++i) ring[i] = own[i * kBlockSize];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kValues; ++i) ring[i] = after_rounds(fmaxf(ring[i], ring[(i + 7) % kValues]), 1);
  }
#pragma unroll
  for (int i = 0; i < kValues; ++i) own[i * kBlockSize] = ring[i];
}

template <int kValues>
__global__ void __maxnreg__(32) advance_bounded(float* values, int rounds) {
  advance_ring<kValues>(values, rounds);
}

template <int kValues>
__global__ void advance_free(float* values, int rounds) {
  advance_ring<kValues>(values, rounds);
}

template <int kValues>
void simulate_with(Run& run) {
  const int blocks = std::clamp(run["blocks"], 1, 1 << 16), rounds = run["rounds"], steps = run["steps"];
  const int count = blocks * kBlockSize * kValues;
  float* values = new_field(count);

  run.start();
  for (int step = 0; step < steps; ++step) {
    if (run.slow) {
      advance_bounded<kValues><<<blocks, kBlockSize>>>(values, rounds);  // slow: too few registers
    } else {
      advance_free<kValues><<<blocks, kBlockSize>>>(values, rounds);
    }
  }
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaFree(values));
}

void simulate(Run& run) { run["wide"] != 0 ? simulate_with<64>(run) : simulate_with<40>(run); }

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate, {{"steps", 100}, {"blocks", 4224}, {"rounds", 60}, {"wide", 0}});
}
