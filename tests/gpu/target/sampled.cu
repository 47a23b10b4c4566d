// Kernels whose traffic is known, run often enough to be sampled: sampled plain|graph|streams ROUNDS
#include "mode.h"

extern "C" {

__global__ void copy_large(const float4* from, float4* to) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  to[i] = from[i];
}

__global__ void read_small(const float4* from, float* found) {
  const float4 value = from[blockIdx.x * size_t{blockDim.x} + threadIdx.x];
  if (value.x + value.y + value.z + value.w > 0) *found = 1;
}

__global__ void calculate(float* found, float a, float b) {
#pragma unroll 32
  for (int round = 0; round < 1024; ++round) {
    a = fmaf(a, a, b);
    b = fmaf(b, b, a);
  }
  if (a > 0) *found = b;
}
}

const Mode sampled_mode("sampled", [](const Arguments& arguments) {
  constexpr size_t kLarge = size_t{16} << 20, kSmall = kLarge / 8;
  float4* data = device_array<float4>(2 * kLarge + kSmall);
  float* found = device_array<float>(1);
  CHECK(cudaMemset(data, 0, (2 * kLarge + kSmall) * sizeof(float4)));
  CHECK(cudaDeviceSynchronize());
  const cudaStream_t first = new_stream(), second = arguments.at(0) == "streams" ? new_stream() : first;
  const auto enqueue = [&] {
    copy_large<<<kLarge / 256, 256, 0, first>>>(data, data + kLarge);
    read_small<<<kSmall / 256, 256, 0, first>>>(data + 2 * kLarge, found);
    calculate<<<4096, 256, 0, second>>>(found, 0, 0);
  };
  const cudaGraphExec_t graph = arguments.at(0) == "graph" ? instantiate(first, enqueue) : nullptr;
  for (int round = std::stoi(arguments.at(1)); round > 0; --round) {
    if (graph != nullptr) CHECK(cudaGraphLaunch(graph, first));
    if (graph == nullptr) enqueue();
  }
  CHECK(cudaDeviceSynchronize());
  tell(R"({"copy_large": %zu, "read_small": %zu})", kLarge * sizeof(float4), kSmall * sizeof(float4));
});
