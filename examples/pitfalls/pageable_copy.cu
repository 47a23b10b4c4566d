// Each step uploads a frame from ordinary memory, or with download=1 saves one there. The driver has to pass
// it through a pinned buffer of its own, at the speed of the CPU.
// The fix: keep the frame in pinned memory.
#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], steps = run["steps"];
  const bool downloads = run["download"] != 0;
  const size_t bytes = count * sizeof(float);
  float* values = new_field(count);
  float* incoming = new_field(count);
  std::vector<float> ordinary(count, 0.25F);
  float* frame = ordinary.data();

  run.start();
  if (!run.slow) {
    CHECK(cudaMallocHost(&frame, bytes));
    if (!downloads) std::copy(ordinary.begin(), ordinary.end(), frame);
  }
  for (int step = 0; step < steps; ++step) {
    if (downloads) {
      advance<<<blocks_for(count), kBlockSize>>>(values, count, 1);
      CHECK(cudaMemcpyAsync(frame, values, bytes, cudaMemcpyDeviceToHost));  // slow: to pageable memory
    } else {
      CHECK(cudaMemcpyAsync(incoming, frame, bytes, cudaMemcpyHostToDevice));  // slow: from pageable memory
      blend<<<blocks_for(count), kBlockSize>>>(values, count, incoming, count);
    }
  }
  const uint64_t checksum = checksum_on_gpu(values, count);
  run.finish(checksum + checksum_on_host(frame, count));

  if (!run.slow) CHECK(cudaFreeHost(frame));
  CHECK(cudaFree(incoming));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate, {{"steps", 240}, {"count", 1 << 22}, {"download", 0}});
}
