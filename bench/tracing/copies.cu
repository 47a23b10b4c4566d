// copies COUNT: launches that many kernels, each of which copies 256 MiB, and prints the seconds that they
// took.

#include <chrono>
#include <iostream>
#include <string>

#include "check.h"

__global__ void copy(const float4* from, float4* to) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  to[i] = from[i];
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: copies COUNT\n";
    return 2;
  }
  constexpr size_t kBytes = size_t{256} << 20;
  constexpr int kThreads = 256;
  float4 *from = nullptr, *to = nullptr;
  CHECK(cudaMalloc(&from, kBytes));
  CHECK(cudaMalloc(&to, kBytes));
  CHECK(cudaMemset(from, 1, kBytes));
  // Tools set themselves up at the first copy or launch.
  CHECK(cudaMemcpy(to, from, kBytes, cudaMemcpyDeviceToDevice));
  CHECK(cudaDeviceSynchronize());
  const auto began = std::chrono::steady_clock::now();
  for (long i = std::stol(argv[1]); i > 0; --i)
    copy<<<kBytes / sizeof(float4) / kThreads, kThreads>>>(from, to);
  CHECK(cudaDeviceSynchronize());
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count() << '\n';
}
