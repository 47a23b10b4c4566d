// Nothing to fix: the default stream keeps two streams from overlapping, but each kernel fills the GPU alone.
// barrier=0 shows that it gains nothing to remove it.
#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], steps = run["steps"];
  const bool barrier = run["barrier"] != 0;
  float* values = new_field(2 * count);
  float* flags = new_field(2);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  run.start();
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < 2; ++i) {
      CHECK(cudaMemsetAsync(flags + i, 0, sizeof(float), barrier ? nullptr : streams[i]));
      advance<<<blocks_for(count), kBlockSize, 0, streams[i]>>>(values + i * count, count, rounds);
    }
  }
  run.finish(checksum_on_gpu(values, 2 * count));

  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(flags));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 70}, {"count", 1 << 22}, {"rounds", 8000}, {"barrier", 1}}, {"healthy"});
}
