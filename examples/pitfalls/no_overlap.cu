// Chunks are uploaded, computed and downloaded in one stream, so two of the GPU's three engines always idle.
// The fix: deal the chunks out to several streams.
#include "field.h"
#include "run.h"

// A chunk in flight has buffers of its own.
struct Lane {
  cudaStream_t stream;
  float* chunk;
  float* output;
};

void process(Run& run) {
  const int count = run["count"], rounds = run["rounds"], chunks = run["chunks"];
  const size_t bytes = count * sizeof(float);
  float* input = new_pinned_field(count);
  std::vector<Lane> lanes(3);
  for (Lane& lane : lanes) {
    CHECK(cudaStreamCreate(&lane.stream));
    lane.chunk = new_field(count);
    CHECK(cudaMallocHost(&lane.output, bytes));
  }

  run.start();
  for (int i = 0; i < chunks; ++i) {
    const Lane& lane = lanes[i % lanes.size()];
    const cudaStream_t stream = run.slow ? lanes[0].stream : lane.stream;
    CHECK(cudaMemcpyAsync(lane.chunk, input, bytes, cudaMemcpyHostToDevice, stream));  // slow: one stream
    advance<<<blocks_for(count), kBlockSize, 0, stream>>>(lane.chunk, count, rounds);
    CHECK(cudaMemcpyAsync(lane.output, lane.chunk, bytes, cudaMemcpyDeviceToHost, stream));  // slow: the same
  }
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  run.finish(checksum_on_host(lanes[0].output, count));

  for (const Lane& lane : lanes) {
    CHECK(cudaFreeHost(lane.output));
    CHECK(cudaFree(lane.chunk));
    CHECK(cudaStreamDestroy(lane.stream));
  }
  CHECK(cudaFreeHost(input));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, process, {{"chunks", 480}, {"count", 1 << 21}, {"rounds", 2200}});
}
