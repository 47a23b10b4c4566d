// Clients of libwarpsight. Each mode checks what it receives against what it did.

#include <unistd.h>

#include <atomic>
#include <map>
#include <set>
#include <thread>
#include <warpsight/warpsight.hpp>

#include "mode.h"

namespace {

extern "C" __global__ void watched(long long duration) { spin(duration); }

void ok(warpsight_result result) { require(result == WARPSIGHT_SUCCESS, warpsight_last_error()); }

// Read it only after a flush.
struct Receiver {
  explicit Receiver(std::initializer_list<warpsight_kind> kinds) {
    ok(client.status());
    ok(client.on_record([this](const warpsight_record& record) {
      ++counts[record.kind];
      if (const auto* kernel = warpsight::as_kernel(record)) kernels.push_back(*kernel);
    }));
    for (const warpsight_kind kind : kinds) ok(client.enable(kind));
  }

  bool are_timed() const {
    for (const warpsight_kernel_record& kernel : kernels) {
      if (kernel.common.start == 0 || kernel.common.end <= kernel.common.start) return false;
    }
    return true;
  }

  std::map<warpsight_kind, int> counts;
  std::vector<warpsight_kernel_record> kernels;
  warpsight::Client client;
};

void launch(int count, cudaStream_t stream = nullptr, long long duration = 1000) {
  for (int i = 0; i < count; ++i) watched<<<2, 32, 64, stream>>>(duration);
}

// Threads that copy and launch, as tracing goes on and off.
class Background {
 public:
  explicit Background(int threads) {
    for (int i = 0; i < threads; ++i) {
      threads_.emplace_back([this] {
        char* device = device_array<char>(4096);
        const cudaStream_t stream = new_stream();
        while (!is_done_) {
          CHECK(cudaMemcpyAsync(device, device + 2048, 2048, cudaMemcpyDeviceToDevice, stream));
          CHECK(cudaMemsetAsync(device, 1, 2048, stream));
          launch(3, stream);
          CHECK(cudaStreamSynchronize(stream));
        }
      });
    }
  }
  ~Background() {
    is_done_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  std::atomic<bool> is_done_{false};
  std::vector<std::thread> threads_;
};

// Two clients and two subscribers, with or without `record`.
const Mode api_shared_mode("api_shared", [](const Arguments&) {
  Receiver first({WARPSIGHT_KIND_CONCURRENT_KERNEL, WARPSIGHT_KIND_RUNTIME_API});
  std::set<uint64_t> launches;
  int exits = 0;
  warpsight::Subscriber driver(first.client, [&](const warpsight_call& call) {
    require(std::string(call.kernel_name) == "watched", "the kernel's name in a callback");
    launches.insert(call.correlation_id);
  });
  warpsight::Subscriber runtime(first.client, [&](const warpsight_call& call) {
    exits += call.site == WARPSIGHT_SITE_EXIT && call.result == 0;
    require(first.client.flush() == WARPSIGHT_ERROR_IN_CALLBACK, "a flush in a callback is refused");
  });
  ok(driver.enable(WARPSIGHT_DOMAIN_DRIVER, WARPSIGHT_CALL_KERNEL_LAUNCH));
  ok(runtime.enable(WARPSIGHT_DOMAIN_RUNTIME, "cudaLaunchKernel"));
  launch(100);
  Receiver second({WARPSIGHT_KIND_KERNEL});
  require(second.client.enable_latency_timestamps() == WARPSIGHT_ERROR_OUT_OF_ORDER,
          "late latency timestamps");
  launch(50);
  launch(1, nullptr, 200 * kMillisecond);
  ok(second.client.disable(WARPSIGHT_KIND_KERNEL));
  launch(9);
  ok(second.client.flush(WARPSIGHT_FLUSH_FORCED));
  ok(second.client.finalize());
  launch(40);
  CHECK(cudaDeviceSynchronize());
  ok(first.client.flush());
  std::set<uint64_t> ran;
  for (const warpsight_kernel_record& kernel : first.kernels) ran.insert(kernel.common.correlation_id);
  require(ran == launches && first.are_timed() && second.are_timed(), "each launch has its timed kernel");
  const warpsight_kernel_record& one = first.kernels.front();
  require(
      one.grid_x == 2 && one.block_x == 32 && one.dynamic_shared_bytes == 64 && one.registers_per_thread > 0,
      "the kernel's shape");
  tell(R"({"first": %zu, "second": %zu, "exits": %d, "serial": %d})", first.kernels.size(),
       second.kernels.size(), exits, second.counts[WARPSIGHT_KIND_KERNEL]);
});

const Mode api_serial_mode("api_serial", [](const Arguments&) {
  Receiver first({WARPSIGHT_KIND_KERNEL});
  launch(10);
  launch(1, nullptr, 100 * kMillisecond);
  Receiver second({WARPSIGHT_KIND_CONCURRENT_KERNEL});
  launch(20);
  CHECK(cudaDeviceSynchronize());
  ok(first.client.flush());
  ok(second.client.finalize());
  const bool are_timed = first.are_timed();
  launch(1, nullptr, 300 * kMillisecond);
  ok(first.client.flush(WARPSIGHT_FLUSH_FORCED));
  tell(R"({"serial": %d, "first": %zu, "second": %zu, "timed": %d, "forced_end": %llu})",
       first.counts[WARPSIGHT_KIND_KERNEL], first.kernels.size(), second.kernels.size(), are_timed,
       static_cast<unsigned long long>(first.kernels.back().common.end));
  CHECK(cudaDeviceSynchronize());
});

// Clients come and go, long after the start, while four threads work.
const Mode api_restarts_mode("api_restarts", [](const Arguments&) {
  const cudaStream_t stream = new_stream();
  const Background background(4);
  usleep(200000);
  int whole = 0;
  for (int round = 0; round < 30; ++round) {
    Receiver receiver({WARPSIGHT_KIND_CONCURRENT_KERNEL, WARPSIGHT_KIND_MEMCPY});
    for (int i = 0; i < 100; ++i) watched<<<7, 32, 0, stream>>>(1000);
    ok(receiver.client.disable(WARPSIGHT_KIND_CONCURRENT_KERNEL));
    ok(receiver.client.flush(WARPSIGHT_FLUSH_COMPLETED));
    // A second client softens the forced flush, so the other threads' kernels have times too.
    const warpsight::Client witness;
    ok(receiver.client.flush(WARPSIGHT_FLUSH_FORCED));
    ok(receiver.client.finalize());
    const bool has_timed_all = receiver.are_timed();
    int own = 0;
    for (const warpsight_kernel_record& kernel : receiver.kernels)
      own += kernel.grid_x == 7 && kernel.common.end != 0;
    whole += own == 100 && has_timed_all;
    usleep(120000);
  }
  tell(R"({"whole": %d})", whole);
});

// Into the two folders. The GPU is in use before the first.
const Mode api_recording_mode("api_recording", [](const Arguments& folders) {
  const cudaStream_t stream = new_stream();
  launch(5, stream);
  const warpsight::Client client;
  ok(client.status());
  const cudaGraphExec_t graph = instantiate(stream, [&] { launch(3, stream, 50000); });
  for (const std::string& folder : folders) {
    launch(5, stream);
    warpsight::Recording recording(client, folder.c_str());
    ok(recording.status());
    launch(20, stream);
    for (int i = 0; i < 10; ++i) CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
    ok(recording.stop());
    usleep(200000);
  }
});

// It begins before the GPU is used, and only the exit ends it.
const Mode api_recording_to_exit_mode("api_recording_to_exit", [](const Arguments& folder) {
  warpsight_client client = 0;
  ok(warpsight_initialize(&client));
  ok(warpsight_recording_start(client, folder.at(0).c_str()));
  launch(50, nullptr, kMillisecond);
});

// For --duty and --duration, with no client. The main thread spends half its time in blocking copies.
const Mode busy_threads_mode("busy_threads", [](const Arguments& seconds) {
  std::vector<char> host(16 << 20);
  char* device = device_array<char>(host.size());
  const cudaStream_t stream = new_stream();
  const Background background(4);
  for (const long long end = now() + std::stoi(seconds.at(0)) * kSecond; now() < end; usleep(8000)) {
    launch(1, stream, 3 * kMillisecond);
    CHECK(cudaMemcpyAsync(host.data(), device, host.size(), cudaMemcpyDeviceToHost, stream));
    CHECK(cudaMemcpyAsync(device, host.data(), host.size(), cudaMemcpyHostToDevice, stream));
  }
});

}  // namespace
