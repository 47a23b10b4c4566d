// Kernels whose counters are known in advance.
#include <cuda_fp16.h>

#include "mode.h"

void launch_even_odd_debug(float* values);

extern "C" {

__global__ void two_loads(const float* a, const float* b, float* sum) {
  sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
__global__ void threads_24(float* values) { values[threadIdx.x] += 1; }
__global__ void threads_16(float* values) { values[threadIdx.x] += 1; }
__global__ void threads_12(float* values) { values[threadIdx.x] += 1; }

// The optimiser turns this branch into a selection.
__global__ void even_odd(float* values) {
  float value = 0;
  if (threadIdx.x % 2 == 0) {
    value = 100;
  } else {
    value = 200;
  }
  values[threadIdx.x] = value;
}

__global__ void diverges(float* values) {
  for (unsigned i = 0; i < threadIdx.x; ++i) values[threadIdx.x] = sinf(values[threadIdx.x + i]);
}

__global__ void copy_all(const float4* from, float4* to) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  to[i] = from[i];
}

// Each thread makes one store to shared memory and 64 loads, without conflicts, and 64 half2 multiply-adds.
__global__ void shared_half(float* values) {
  __shared__ volatile float tile[256];
  tile[threadIdx.x] = static_cast<float>(threadIdx.x);
  __syncthreads();
  __half2 sum = __float2half2_rn(0.5F);
#pragma unroll
  for (int i = 0; i < 64; ++i) sum = __hfma2(sum, sum, __float2half2_rn(tile[(threadIdx.x + i) % 256]));
  values[blockIdx.x * 256 + threadIdx.x] = __low2float(sum) + __high2float(sum);
}

// A replay that did not restore memory would count more than once.
__global__ void count_up(int* counter) { ++*counter; }
}

const Mode counters_mode("counters", [](const Arguments& mebibytes) {
  const size_t bytes = std::stoul(mebibytes.at(0)) << 20;
  float* from = device_array<float>(bytes / sizeof(float));
  float* to = device_array<float>(bytes / sizeof(float));
  int* counter = device_array<int>(1);
  CHECK(cudaMemset(from, 1, bytes));
  CHECK(cudaMemset(counter, 0, sizeof(int)));

  two_loads<<<1, 128>>>(from, from + 128, to);
  threads_24<<<1, 24>>>(to);
  threads_16<<<1, 16>>>(to);
  threads_12<<<1, 12>>>(to);
  even_odd<<<1, 64>>>(to);
  launch_even_odd_debug(to);
  diverges<<<1, 32>>>(to);
  shared_half<<<4096, 256>>>(to);
  for (int i = 0; i < 2; ++i)
    copy_all<<<bytes / sizeof(float4) / 256, 256>>>(reinterpret_cast<float4*>(from),
                                                    reinterpret_cast<float4*>(to));
  for (int i = 0; i < 5; ++i) count_up<<<1, 1>>>(counter);
  int count = 0;
  CHECK(cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost));
  tell(R"({"count": %d})", count);
});
