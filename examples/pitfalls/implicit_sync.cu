// Each step allocates its scratch memory and frees it again, and cudaFree waits for the GPU.
// The fix: allocate it once. cudaMallocAsync and cudaFreeAsync would do too.
#include "field.h"
#include "run.h"

__global__ void predict(const float* values, float* predicted, int count, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) predicted[i] = after_rounds(values[i], rounds);
}

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], samples = run["samples"], steps = run["steps"];
  const size_t bytes = count * sizeof(float);
  float* values = new_field(count);
  float* scratch = nullptr;
  uint64_t hits = 0;

  run.start();
  if (!run.slow) CHECK(cudaMalloc(&scratch, bytes));
  for (int step = 0; step < steps; ++step) {
    if (run.slow) CHECK(cudaMalloc(&scratch, bytes));  // slow: maps memory while the GPU idles
    predict<<<blocks_for(count), kBlockSize>>>(values, scratch, count, rounds);
    blend<<<blocks_for(count), kBlockSize>>>(values, count, scratch, count);
    if (run.slow) CHECK(cudaFree(scratch));  // slow: waits for both kernels
    hits += sample_on_host(step, samples);
  }
  if (!run.slow) CHECK(cudaFree(scratch));
  run.finish(checksum_on_gpu(values, count) + hits);

  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 140}, {"count", 1 << 22}, {"rounds", 4000}, {"samples", 220000}});
}
