// Each step uploads a table with cudaMemcpy, which waits for the kernel before it. So the host cannot
// compute the next table meanwhile.
// The fix: cudaMemcpyAsync. The memory is pinned already, and each step has its own part of it.
#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], samples = run["samples"], steps = run["steps"];
  float* values = new_field(count);
  float* table = new_field(kTableEntries);
  float* pool = new_pinned_field(steps * kTableEntries);

  run.start();
  for (int step = 0; step < steps; ++step) {
    float* staged = pool + step * kTableEntries;
    sample_table(staged, step, samples);
    advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
    if (run.slow) {
      CHECK(cudaMemcpy(table, staged, kTableBytes, cudaMemcpyHostToDevice));  // slow: waits for the kernel
    } else {
      CHECK(cudaMemcpyAsync(table, staged, kTableBytes, cudaMemcpyHostToDevice));
    }
    blend<<<blocks_for(count), kBlockSize>>>(values, count, table, kTableEntries);
  }
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaFreeHost(pool));
  CHECK(cudaFree(table));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 160}, {"count", 1 << 22}, {"rounds", 4000}, {"samples", 220000}});
}
