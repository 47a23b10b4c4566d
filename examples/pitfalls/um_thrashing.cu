// The host's tally shares a managed page with the GPU's, so the page moves back and forth in every step.
// The fix: keep the host's tally in host memory. Record with --unified-memory.
#include "field.h"
#include "run.h"

struct Tallies {
  unsigned long long crowded;
  unsigned long long hits;
};

__global__ void advance_and_count(float* values, int count, int rounds, Tallies* tallies) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  values[i] = after_rounds(values[i], rounds);
  if (threadIdx.x == 0 && values[i] > 0.9F) atomicAdd(&tallies->crowded, 1ULL);
}

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], samples = run["samples"], steps = run["steps"];
  int pages_on_demand;
  CHECK(cudaDeviceGetAttribute(&pages_on_demand, cudaDevAttrConcurrentManagedAccess, 0));
  if (pages_on_demand == 0) {
    std::fprintf(stderr, "This system does not page managed memory on demand.\n");
    std::exit(77);
  }
  float* values = new_field(count);
  Tallies* shared;
  CHECK(cudaMallocManaged(&shared, sizeof(Tallies)));
  *shared = {};
  Tallies own = {};
  Tallies* host_tallies = run.slow ? shared : &own;

  run.start();
  for (int step = 0; step < steps; ++step) {
    advance_and_count<<<blocks_for(count), kBlockSize>>>(values, count, rounds, shared);  // slow: takes it
    host_tallies->hits += sample_on_host(step, samples);  // slow: takes the page back
  }
  const uint64_t checksum = checksum_on_gpu(values, count);
  run.finish(checksum + shared->crowded + host_tallies->hits);

  CHECK(cudaFree(shared));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 1000}, {"count", 1 << 22}, {"rounds", 400}, {"samples", 40000}});
}
