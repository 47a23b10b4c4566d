// A step is many kernels that each take less time to run than to launch.
// The fix: capture one step in a graph, and launch that.
#include "field.h"
#include "run.h"

void launch_step(float* values, int count, int rounds, int kernels, cudaStream_t stream) {
  for (int i = 0; i < kernels; ++i) {
    advance<<<blocks_for(count), kBlockSize, 0, stream>>>(values, count, rounds);  // slow: a launch for each
  }
  CHECK(cudaGetLastError());
}

void simulate(Run& run) {
  const int count = run["count"], rounds = run["rounds"], kernels = run["kernels"], steps = run["steps"];
  float* values = new_field(count);
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));

  run.start();
  if (run.slow) {
    for (int step = 0; step < steps; ++step) launch_step(values, count, rounds, kernels, stream);
  } else {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_step(values, count, rounds, kernels, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    for (int step = 0; step < steps; ++step) CHECK(cudaGraphLaunch(runnable, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecDestroy(runnable));
    CHECK(cudaGraphDestroy(graph));
  }
  run.finish(checksum_on_gpu(values, count));

  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, simulate, {{"steps", 400}, {"kernels", 200}, {"count", 33792}, {"rounds", 1}});
}
