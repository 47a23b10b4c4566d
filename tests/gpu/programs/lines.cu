// Work at known lines. A comment such as `operations: 3` says how much GPU work its line issues.
#include <poll.h>

#include <chrono>

#include "check.h"

__global__ void scale(float* values) { values[threadIdx.x] *= 2; }
template <class T>
__global__ void fill(T* values) {
  values[threadIdx.x] = 1;
}
static __global__ void rare(float* values) { values[0] = 3; }

[[gnu::noinline]] static void wait_for_input() {
  if (poll(nullptr, 0, 300) != 0) std::exit(EXIT_FAILURE);
}

[[gnu::noinline]] static void compute() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  while (std::chrono::steady_clock::now() < end) {
  }
}

int main() {
  float host[32] = {}, *device;
  CHECK(cudaMalloc(&device, sizeof host));
  CHECK(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));  // operations: 1
  for (int i = 0; i < 50000; ++i) {
    fill<<<1, 32>>>(device);                 // operations: 50000
    scale<<<1, 32>>>(device);                // operations: 50000
    if (i == 40000) rare<<<1, 1>>>(device);  // operations: 1
  }
  wait_for_input();
  CHECK(cudaMemset(device, 0, sizeof host));  // operations: 1
  compute();
  for (int i = 0; i < 20000; ++i) {
    CHECK(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));  // operations: 20000
  }
}
