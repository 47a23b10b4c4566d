// Only one cell in a few is alive, and a thread is launched for each cell. A warp takes as long with its few
// live threads as it would with all.
// The fix: launch threads for the live cells alone.
#include "field.h"
#include "run.h"

__global__ void advance_if_alive(float* values, int count, int spacing, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count && i % spacing == 0) values[i] = after_rounds(values[i], rounds);
}

__global__ void advance_live(float* values, int count, int spacing, int rounds) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) * spacing;
  if (i < count) values[i] = after_rounds(values[i], rounds);
}

void simulate(Run& run) {
  const int count = run["count"], spacing = std::clamp(run["spacing"], 1, 32), rounds = run["rounds"];
  const int steps = run["steps"], blocks = blocks_for(run.slow ? count : count / spacing + 1);
  float* values = new_field(count);

  run.start();
  for (int step = 0; step < steps; ++step) {
    if (run.slow) {
      advance_if_alive<<<blocks, kBlockSize>>>(values, count, spacing, rounds);  // slow: idle lanes
    } else {
      advance_live<<<blocks, kBlockSize>>>(values, count, spacing, rounds);
    }
  }
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 120}, {"count", 1 << 23}, {"spacing", 4}, {"rounds", 1600}});
}
