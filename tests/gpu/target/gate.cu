// A loop for `diff` to judge: gate same|slower|sync
#include <nvtx3/nvToolsExt.h>

#include "mode.h"

extern "C" {

// Bound by arithmetic, so that its time follows the GPU's clock as a real kernel's does.
__global__ void gate_main(float* found, int rounds, float a, float b) {
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    a = fmaf(a, a, b);
    b = fmaf(b, b, a);
  }
  if (a > 0) *found = b;
}

__global__ void gate_scale(float* data) { data[blockIdx.x * size_t{blockDim.x} + threadIdx.x] *= 2; }
}

const Mode gate_mode("gate", [](const Arguments& arguments) {
  constexpr int kSteps = 100, kValues = 16 << 20;
  const int rounds = arguments.at(0) == "slower" ? 3520 : 3200;
  float* data = device_array<float>(kValues);
  const cudaStream_t stream = new_stream();
  CHECK(cudaMemsetAsync(data, 0, kValues * sizeof(float), stream));
  for (int step = 0; step < kSteps; ++step) {
    nvtxRangePushA("step");
    gate_main<<<8192, 256, 0, stream>>>(data, rounds, 0, 0);
    if (arguments.at(0) == "sync") CHECK(cudaStreamSynchronize(stream));
    gate_scale<<<kValues / 256, 256, 0, stream>>>(data);
    CHECK(cudaStreamSynchronize(stream));
    nvtxRangePop();
  }
  tell(R"({"steps": %d})", kSteps);
});
