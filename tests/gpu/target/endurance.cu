// Programs that run long, or end badly.

#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "mode.h"

namespace {

extern "C" __global__ void brief() {}

long long resident_bytes() {
  long long size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

// The threads ignore errors, which come once the runtime has been torn down.
const Mode exit_under_threads_mode("exit_under_threads", [](const Arguments&) {
  static std::atomic<int> launches{0};
  for (int i = 0; i < 8; ++i) {
    std::thread([stream = new_stream()] {
      for (const long long end = now() + 20 * kSecond; now() < end; ++launches) brief<<<1, 1, 0, stream>>>();
    }).detach();
  }
  while (launches < 2000) usleep(1000);
  tell(R"({"exits": true})");
  std::exit(7);
});

// That many kernels, in graphs of 200 with a memset each.
const Mode graph_marathon_mode("graph_marathon", [](const Arguments& kernels) {
  char* device = device_array<char>(256);
  const cudaStream_t stream = new_stream();
  const cudaGraphExec_t graph = instantiate(stream, [&] {
    CHECK(cudaMemsetAsync(device, 0, 256, stream));
    for (int i = 0; i < 200; ++i) brief<<<1, 1, 0, stream>>>();
  });
  for (int tenth = 0; tenth < 10; ++tenth) {
    for (long i = 0; i < std::stol(kernels.at(0)) / 2000; ++i) CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    size_t free = 0, total = 0;
    CHECK(cudaMemGetInfo(&free, &total));
    tell(R"({"host": %lld, "device": %zu})", resident_bytes(), total - free);
  }
});

// Five capture windows, that many seconds apart, each with ten kernels that are waited for.
const Mode sparse_windows_mode("sparse_windows", [](const Arguments& seconds) {
  load(brief);
  for (int window = 0; window < 5; ++window) {
    if (window > 0) sleep(std::stoi(seconds.at(0)));
    reinterpret_cast<CUresult (*)()>(driver_symbol("cuProfilerStart"))();
    for (int i = 0; i < 10; ++i) {
      brief<<<1, 1>>>();
      CHECK(cudaDeviceSynchronize());
    }
    reinterpret_cast<CUresult (*)()>(driver_symbol("cuProfilerStop"))();
  }
});

}  // namespace
