// cold_start_ptx is built with PTX alone, which the driver compiles when the first kernel is launched.
// The fix is cold_start: the same source, built with machine code for the GPU (nvcc -arch=native).
// The driver keeps what it compiled on disk. CUDA_CACHE_DISABLE=1 shows what a fresh container sees.
#include "field.h"
#include "run.h"

constexpr int kTerms = 64;

// Long code, as generated kernels often are.
__global__ void sum_series(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float x = first_value(i);
  float sum = 0;
#pragma unroll
  for (int term = 1; term <= kTerms; ++term) sum += sinf(term * x) * powf(x, 0.01F * term);
  values[i] = 0.5F + 0.4F * sinf(sum);
}

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], steps = run["steps"];
  int devices;
  CHECK(cudaGetDeviceCount(&devices));

  // Creating the context is timed too, since that is where CUDA_MODULE_LOADING=EAGER compiles.
  run.start();
  float* values;
  CHECK(cudaMalloc(&values, count * sizeof(float)));
  sum_series<<<blocks_for(count), kBlockSize>>>(values, count);  // slow: compiles the whole file first
  for (int step = 0; step < steps; ++step) advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaFree(values));
}

#ifdef PTX_ONLY
constexpr const char* kForm = "slow";
#else
constexpr const char* kForm = "fixed";
#endif

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate, {{"steps", 50}, {"count", 1 << 22}, {"rounds", 4000}}, {kForm});
}
