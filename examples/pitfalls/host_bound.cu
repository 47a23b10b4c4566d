// The host smooths a signal for each step, and takes longer over it than the GPU takes over the step.
// The fix: a running sum, which is cheap enough to hide behind the GPU's work.
#include <nvtx3/nvToolsExt.h>

#include "field.h"
#include "run.h"

inline uint32_t reading(uint32_t time) {
  time *= 2654435761U;
  return (time ^ time >> 15) * 2246822519U >> 24;
}

__noinline__ void smooth_naively(float* table, int first, int window) {
  for (int i = 0; i < kTableEntries; ++i) {
    uint32_t sum = 0;
    for (int k = 0; k < window; ++k) sum += reading(first + i + k);  // slow: the whole window, every time
    table[i] = sum / (256.0F * window);
  }
}

__noinline__ void smooth_with_running_sum(float* table, int first, int window) {
  uint32_t sum = 0;
  for (int k = 0; k < window; ++k) sum += reading(first + k);
  for (int i = 0; i < kTableEntries; ++i) {
    table[i] = sum / (256.0F * window);
    sum += reading(first + i + window) - reading(first + i);
  }
}

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], window = run["window"], steps = run["steps"];
  float* values = new_field(count);
  float* table = new_field(kTableEntries);
  float* pool = new_pinned_field(steps * kTableEntries);

  run.start();
  for (int step = 0; step < steps; ++step) {
    nvtxRangePushA("step");
    float* staged = pool + step * kTableEntries;
    nvtxRangePushA("smooth");
    if (run.slow) {
      smooth_naively(staged, step * kTableEntries, window);  // slow: the GPU runs out of work meanwhile
    } else {
      smooth_with_running_sum(staged, step * kTableEntries, window);
    }
    nvtxRangePop();
    CHECK(cudaMemcpyAsync(table, staged, kTableBytes, cudaMemcpyHostToDevice));
    blend<<<blocks_for(count), kBlockSize>>>(values, count, table, kTableEntries);
    advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
    nvtxRangePop();
  }
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaFreeHost(pool));
  CHECK(cudaFree(table));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 120}, {"window", 3000}, {"count", 1 << 22}, {"rounds", 3000}});
}
