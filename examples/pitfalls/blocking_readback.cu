// Each step reads four bytes back for a log, and that copy waits for the kernel.
// The fix: keep the log on the GPU, and read it once.
#include "field.h"
#include "run.h"

__global__ void advance_and_log(float* values, int count, int rounds, float* entry) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = after_rounds(values[i], rounds);
  if (i == 0) *entry = values[0];
}

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], samples = run["samples"], steps = run["steps"];
  float* values = new_field(count);
  float* entries = new_field(steps);
  std::vector<float> log(steps);
  uint64_t hits = 0;

  run.start();
  for (int step = 0; step < steps; ++step) {
    advance_and_log<<<blocks_for(count), kBlockSize>>>(values, count, rounds, entries + step);
    if (run.slow) {
      CHECK(cudaMemcpy(&log[step], entries + step, 4, cudaMemcpyDeviceToHost));  // slow: drains the GPU
    }
    hits += sample_on_host(step, samples);
  }
  if (!run.slow) CHECK(cudaMemcpy(log.data(), entries, steps * sizeof(float), cudaMemcpyDeviceToHost));
  run.finish(checksum_on_gpu(values, count) + checksum_on_host(log.data(), steps) + hits);

  CHECK(cudaFree(entries));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 320}, {"count", 1 << 22}, {"rounds", 2000}, {"samples", 110000}});
}
