// Nothing to fix: the GPU is busy from the first step to the last, and then the host checks the result.
#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], steps = run["steps"];
  float* values = new_field(count);
  std::vector<float> results(std::min(run["checked"], count));

  run.start();
  for (int step = 0; step < steps; ++step) advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
  CHECK(cudaMemcpy(results.data(), values, results.size() * sizeof(float), cudaMemcpyDeviceToHost));
  run.finish(checksum_on_gpu(values, count));

  check_values(results.data(), results.size(), [&](int i) {
    float value = first_value(i);
    for (int step = 0; step < steps; ++step) value = after_rounds(value, rounds);
    return value;
  });
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 280}, {"count", 1 << 22}, {"rounds", 4000}, {"checked", 8}}, {"healthy"});
}
