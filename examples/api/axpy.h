// The work that both examples trace, for CUDA or MUSA.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>
#include <warpsight/warpsight.hpp>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#else
#include <musa_runtime.h>
#define GPU(name) musa##name
#endif

// Ends the program if a call of the GPU's runtime or of warpsight fails.
#define CHECK(call) check((call), #call)

inline void check(GPU(Error_t) status, const char* call) {
  if (status == GPU(Success)) return;
  std::fprintf(stderr, "%s failed with error %d\n", call, static_cast<int>(status));
  std::exit(EXIT_FAILURE);
}

inline void check(warpsight_result result, const char* call) {
  if (result == WARPSIGHT_SUCCESS) return;
  std::fprintf(stderr, "%s: %s: %s\n", call, warpsight_result_string(result), warpsight_last_error());
  std::exit(EXIT_FAILURE);
}

__global__ void axpy(float a, const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

// One copy to the device, one memset, a kernel on each stream, and one copy back.
inline void run_axpy(int streams) {
  constexpr int kBlocks = 256, kThreads = 128, kShare = kBlocks * kThreads;
  std::vector<float> host(static_cast<size_t>(streams) * kShare, 1);
  const size_t bytes = host.size() * sizeof(float);
  float *x = nullptr, *y = nullptr, a = 2;
  CHECK(GPU(Malloc)(reinterpret_cast<void**>(&x), bytes));
  CHECK(GPU(Malloc)(reinterpret_cast<void**>(&y), bytes));
  CHECK(GPU(Memcpy)(x, host.data(), bytes, GPU(MemcpyHostToDevice)));
  CHECK(GPU(Memset)(y, 0, bytes));
  for (int i = 0; i < streams; ++i) {
    GPU(Stream_t) stream = nullptr;
    CHECK(GPU(StreamCreate)(&stream));
    float *own_x = x + i * kShare, *own_y = y + i * kShare;
    void* arguments[] = {&a, &own_x, &own_y};
    CHECK(GPU(LaunchKernel)(reinterpret_cast<const void*>(axpy), kBlocks, kThreads, arguments, 0, stream));
  }
  CHECK(GPU(DeviceSynchronize)());
  CHECK(GPU(Memcpy)(host.data(), y, bytes, GPU(MemcpyDeviceToHost)));
  CHECK(GPU(Free)(x));
  CHECK(GPU(Free)(y));
}
