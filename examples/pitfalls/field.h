// The work that these programs share: a field of populations that follow the logistic map. The map is
// chaotic, so a step that is lost or out of order changes the checksum.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "../check.h"

__host__ __device__ inline float first_value(int index) { return (128 + index % 773) / 1024.0F; }

__host__ __device__ inline float after_rounds(float value, int rounds) {
#ifdef __CUDA_ARCH__
#pragma unroll 16
#endif
  for (int round = 0; round < rounds; ++round) value *= fmaf(-3.9F, value, 3.9F);
  return value;
}

__global__ void populate(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = first_value(i);
}

// Works with a grid of any size.
__global__ void advance(float* values, int count, int rounds) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    values[i] = after_rounds(values[i], rounds);
  }
}

// Moves each value halfway to its entry in a table, which repeats if it is shorter than the field.
__global__ void blend(float* values, int count, const float* table, int entries) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = 0.5F * (values[i] + table[i % entries]);
}

__device__ unsigned long long bit_total;

__global__ void add_bits(const float* values, int count) {
  unsigned long long sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    sum += __float_as_uint(values[i]);
  }
  atomicAdd(&bit_total, sum);
}

// A populated array in device memory.
inline float* new_field(int count) {
  float* values;
  CHECK(cudaMalloc(&values, count * sizeof(float)));
  populate<<<blocks_for(count), kBlockSize>>>(values, count);
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  return values;
}

// A populated array in pinned host memory.
inline float* new_pinned_field(int count) {
  float* values;
  CHECK(cudaMallocHost(&values, count * sizeof(float)));
  for (int i = 0; i < count; ++i) values[i] = first_value(i);
  return values;
}

// Waits for all work, and reports a launch that failed.
inline uint64_t checksum_on_gpu(const float* values, int count) {
  unsigned long long total = 0;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpyToSymbol(bit_total, &total, sizeof total));
  add_bits<<<256, kBlockSize>>>(values, count);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpyFromSymbol(&total, bit_total, sizeof total));
  return total;
}

// Looks at a thousand values or so, which takes no time worth a finding.
inline uint64_t checksum_on_host(const float* values, int count) {
  uint64_t total = 0;
  for (int i = 0; i < count; i += count / 1000 + 1) {
    uint32_t bits;
    std::memcpy(&bits, values + i, sizeof bits);
    total += bits;
  }
  return total;
}

// The host's share of a step: how many random points fall inside a quarter circle.
inline uint64_t sample_on_host(int step, int samples) {
  uint64_t state = 0x9E3779B97F4A7C15ULL + step, inside = 0;
  for (int sample = 0; sample < samples; ++sample) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    const uint64_t x = state >> 48, y = state & 0xFFFF;
    inside += (x * x + y * y) >> 32 == 0;
  }
  return inside;
}

constexpr int kTableEntries = 1024;
constexpr size_t kTableBytes = kTableEntries * sizeof(float);

// The same work, as a table for `blend`.
inline void sample_table(float* table, int step, int samples) {
  const int offset = static_cast<int>(sample_on_host(step, samples) % kTableEntries);
  for (int i = 0; i < kTableEntries; ++i) table[i] = first_value(i + offset);
}
