// Each step allocates a pinned buffer for its upload and frees it again, and cudaFreeHost waits for the GPU.
// The fix: one pinned allocation with room for every step.
#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], samples = run["samples"], steps = run["steps"];
  float* values = new_field(count);
  float* table = new_field(kTableEntries);
  float* pool = nullptr;

  run.start();
  if (!run.slow) CHECK(cudaMallocHost(&pool, steps * kTableBytes));
  for (int step = 0; step < steps; ++step) {
    float* staged = run.slow ? nullptr : pool + step * kTableEntries;
    if (run.slow) CHECK(cudaMallocHost(&staged, kTableBytes));  // slow: pins memory while the GPU idles
    sample_table(staged, step, samples);
    CHECK(cudaMemcpyAsync(table, staged, kTableBytes, cudaMemcpyHostToDevice));
    blend<<<blocks_for(count), kBlockSize>>>(values, count, table, kTableEntries);
    advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
    if (run.slow) CHECK(cudaFreeHost(staged));  // slow: waits for the copy and both kernels
  }
  run.finish(checksum_on_gpu(values, count));

  if (!run.slow) CHECK(cudaFreeHost(pool));
  CHECK(cudaFree(table));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 70}, {"count", 1 << 22}, {"rounds", 6000}, {"samples", 330000}});
}
