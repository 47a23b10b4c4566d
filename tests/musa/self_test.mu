// The program of scripts/musa-self-test: one axpy on each of ten streams, with answers that the script knows.

#include <musa_runtime.h>

#include <cstdio>
#include <cstdlib>

constexpr int kStreams = 10, kBlocks = 256, kThreads = 128, kCount = kStreams * kBlocks * kThreads;

__global__ void axpy(float a, const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

static void check(musaError_t result, const char* what) {
  if (result == musaSuccess) return;
  std::fprintf(stderr, "%s failed with error %d\n", what, static_cast<int>(result));
  std::exit(1);
}

int main() {
  static float host[kCount];
  float *x = nullptr, *y = nullptr, a = 2;
  check(musaMalloc(reinterpret_cast<void**>(&x), sizeof host), "musaMalloc");
  check(musaMalloc(reinterpret_cast<void**>(&y), sizeof host), "musaMalloc");
  check(musaMemset(y, 0, sizeof host), "musaMemset");
  check(musaMemcpy(x, host, sizeof host, musaMemcpyHostToDevice), "musaMemcpy");
  for (int i = 0; i < kStreams; ++i) {
    musaStream_t stream = nullptr;
    check(musaStreamCreate(&stream), "musaStreamCreate");
    float *own_x = x + i * kBlocks * kThreads, *own_y = y + i * kBlocks * kThreads;
    void* arguments[] = {&a, &own_x, &own_y};
    check(musaLaunchKernel(reinterpret_cast<const void*>(axpy), kBlocks, kThreads, arguments, 0, stream),
          "musaLaunchKernel");
  }
  check(musaDeviceSynchronize(), "musaDeviceSynchronize");
  check(musaMemcpy(host, y, sizeof host, musaMemcpyDeviceToHost), "musaMemcpy");
  check(musaFree(x), "musaFree");
  check(musaFree(y), "musaFree");
  check(musaDeviceReset(), "musaDeviceReset");
}
