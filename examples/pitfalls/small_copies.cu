// Each step uploads a table row by row, and every copy costs microseconds however small it is.
// The fix: keep the rows packed, and copy them at once.
#include "field.h"
#include "run.h"

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], steps = run["steps"];
  const int rows = run["rows"], width = run["width"];
  const size_t row_bytes = width * sizeof(float);
  float* values = new_field(count);
  float* table = new_field(rows * width);
  float* history = new_pinned_field(rows * width + steps);

  run.start();
  for (int step = 0; step < steps; ++step) {
    const float* source = history + step;
    if (run.slow) {
      for (int at = 0; at < rows * width; at += width) {
        CHECK(cudaMemcpyAsync(table + at, source + at, row_bytes, cudaMemcpyHostToDevice));  // slow: one row
      }
    } else {
      CHECK(cudaMemcpyAsync(table, source, rows * row_bytes, cudaMemcpyHostToDevice));
    }
    blend<<<blocks_for(count), kBlockSize>>>(values, count, table, rows * width);
    advance<<<blocks_for(count), kBlockSize>>>(values, count, rounds);
  }
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaFreeHost(history));
  CHECK(cudaFree(table));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate,
                   {{"steps", 80}, {"rows", 1000}, {"width", 64}, {"count", 1 << 22}, {"rounds", 3000}});
}
