// Each thread sums a row of a tile in shared memory. The rows are 32 words long, so a warp's reads all fall
// in one bank and take turns. The fix: a word of padding after each row.
#include "field.h"
#include "run.h"

constexpr int kSide = 32, kRowsAtOnce = 8;

template <int kPitch>
__global__ void mix_tile(float* values, int terms) {
  __shared__ float tile[kSide][kPitch];
  float* own = values + blockIdx.x * kSide * kSide + threadIdx.x;
  for (int row = threadIdx.y; row < kSide; row += kRowsAtOnce) tile[row][threadIdx.x] = own[row * kSide];
  __syncthreads();
  for (int row = threadIdx.y; row < kSide; row += kRowsAtOnce) {
    float sum = 0;
    for (int term = 0; term < terms; ++term) sum += tile[threadIdx.x][(row + term) & (kSide - 1)];
    own[row * kSide] = after_rounds(__fdividef(sum, terms), 1);
  }
}

void simulate(Run& run) {
  const int tiles = std::clamp(run["tiles"], 1, 1 << 20), terms = run["terms"], steps = run["steps"];
  const dim3 threads(kSide, kRowsAtOnce);
  float* values = new_field(tiles * kSide * kSide);

  run.start();
  for (int step = 0; step < steps; ++step) {
    if (run.slow) {
      mix_tile<kSide><<<tiles, threads>>>(values, terms);  // slow: 32 reads from one bank
    } else {
      mix_tile<kSide + 1><<<tiles, threads>>>(values, terms);
    }
  }
  run.finish(checksum_on_gpu(values, tiles * kSide * kSide));

  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate, {{"steps", 80}, {"tiles", 32768}, {"terms", 8}});
}
