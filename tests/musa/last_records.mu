// Counts its kernels as it finalises or, given an argument, by a forced flush during the exit.

#include "../../examples/api/axpy.h"

int kernels = 0;

int main(int argc, char**) {
  static warpsight::Client client;
  CHECK(client.on_record([](const warpsight_record&) { ++kernels; }));
  CHECK(client.enable(WARPSIGHT_KIND_CONCURRENT_KERNEL));
  if (argc > 1) {
    std::atexit([] {
      client.flush(WARPSIGHT_FLUSH_FORCED);
      std::printf("%d\n", kernels);
    });
  }
  run_axpy(3);
  if (argc > 1) return 0;
  CHECK(client.finalize());
  std::printf("%d\n", kernels);
}
