// Several streams each advance a region that fills a part of the GPU. A memset that names no stream goes to
// the legacy default stream, which waits for all the others and makes them wait.
// The fix: give the memset its stream.
#include "field.h"
#include "run.h"

__global__ void advance_and_count(float* values, int rounds, int* crowded) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = after_rounds(values[i], rounds);
  if (values[i] > 0.97F) atomicAdd(crowded, 1);
}

void simulate(Run& run) {
  const int blocks = run["blocks"], threads = run["threads"], rounds = run["rounds"], steps = run["steps"];
  const int regions = run["streams"], region_size = blocks * threads;
  float* values = new_field(regions * region_size);
  int* crowded;
  CHECK(cudaMalloc(&crowded, regions * sizeof(int)));
  std::vector<cudaStream_t> streams(regions);
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  run.start();
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < regions; ++i) {
      if (run.slow) {
        CHECK(cudaMemsetAsync(crowded + i, 0, sizeof(int)));  // slow: a barrier across all streams
      } else {
        CHECK(cudaMemsetAsync(crowded + i, 0, sizeof(int), streams[i]));
      }
      advance_and_count<<<blocks, threads, 0, streams[i]>>>(values + i * region_size, rounds, crowded + i);
    }
  }
  run.finish(checksum_on_gpu(values, regions * region_size));

  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(crowded));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 70}, {"streams", 4}, {"blocks", 33}, {"threads", 1024}, {"rounds", 120000}});
}
