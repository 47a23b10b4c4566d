// Usage: loop STEPS [PAUSE_MS]. Each step uploads from pageable memory, runs two kernels and waits.

#include <musa_runtime.h>
#include <unistd.h>

#include <cstdlib>

__global__ void first_kernel() {}
__global__ void second_kernel() {}

int main(int argc, char** argv) {
  constexpr size_t kBytes = 4 << 20;
  static char host[kBytes];
  void* data = nullptr;
  int device = 0;
  musaMalloc(&data, kBytes);
  musaMalloc(&data, 1ULL << 50);
  for (long step = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0; step > 0; --step) {
    musaGetDevice(&device);
    musaMemcpy(data, host, kBytes, musaMemcpyHostToDevice);
    musaLaunchKernel(reinterpret_cast<void*>(first_kernel), 100, 256, nullptr, 0, nullptr);
    musaLaunchKernel(reinterpret_cast<void*>(second_kernel), 50, 256, nullptr, 0, nullptr);
    musaStreamSynchronize(nullptr);
    if (argc > 2) usleep(1000 * std::strtol(argv[2], nullptr, 10));
  }
  musaFree(data);
}
