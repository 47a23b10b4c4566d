// Nothing to fix: the host waits in each step, but the kernels are long and it has nothing else to do.
#include <nvtx3/nvToolsExt.h>

#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], steps = run["steps"];
  float* values = new_field(count);

  run.start();
  for (int step = 0; step < steps; ++step) {
    nvtxRangePushA("step");
    advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
    CHECK(cudaDeviceSynchronize());
    nvtxRangePop();
  }
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate, {{"steps", 30}, {"count", 1 << 22}, {"rounds", 38000}}, {"healthy"});
}
