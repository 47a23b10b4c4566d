#include "collector/lifecycle.h"
#include "cupti/tracer.h"

// The driver calls this from cuInit when CUDA_INJECTION64_PATH names this library.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  using namespace warpsight::collector;
  as_guest([] {
    Collector& collector = start_collector();
    collector.stacks.start();
    cupti::start_tracing(collector);
  });
  // Even if tracing failed: the program is to run as it would have.
  return 1;
}
