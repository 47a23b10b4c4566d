// The host has work of its own in each step, but waits for the kernel first, so the two take turns.
// The fix: wait once, when the result is needed.
#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], samples = run["samples"], steps = run["steps"];
  float* values = new_field(count);
  uint64_t hits = 0;

  run.start();
  for (int step = 0; step < steps; ++step) {
    advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
    if (run.slow) CHECK(cudaDeviceSynchronize());  // slow: the next line needs nothing from the GPU
    hits += sample_on_host(step, samples);
  }
  run.finish(checksum_on_gpu(values, count) + hits);

  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 160}, {"count", 1 << 22}, {"rounds", 4000}, {"samples", 220000}});
}
