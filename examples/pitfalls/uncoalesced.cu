// Neighbouring threads work on neighbouring rows of a matrix, so each one's value lies in a sector of its
// own. The fix: give them neighbouring columns.
#include "field.h"
#include "run.h"

__global__ void advance_down_columns(float* values, int side, int rounds) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y;
  if (row < side) values[row * side + column] = after_rounds(values[row * side + column], rounds);
}

__global__ void advance_along_rows(float* values, int side, int rounds) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
  if (column < side) values[row * side + column] = after_rounds(values[row * side + column], rounds);
}

void simulate(Run& run) {
  const int side = std::clamp(run["side"], 1, 32768), rounds = run["rounds"], steps = run["steps"];
  const dim3 blocks(blocks_for(side), side);
  float* values = new_field(side * side);

  run.start();
  for (int step = 0; step < steps; ++step) {
    if (run.slow) {
      advance_down_columns<<<blocks, kBlockSize>>>(values, side, rounds);  // slow: a sector for each thread
    } else {
      advance_along_rows<<<blocks, kBlockSize>>>(values, side, rounds);
    }
  }
  run.finish(checksum_on_gpu(values, side * side));

  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate, {{"steps", 60}, {"side", 8192}, {"rounds", 1}});
}
