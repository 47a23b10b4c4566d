#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "base/units.h"
#include "probe/driver.h"
#include "probe/questions.h"
#include "probe/test_gpu.h"

namespace warpsight::probe {
namespace {

using Handle = TestGpu::Handle;

// The driver queues about a thousand operations before a call has to wait for room.
constexpr int kLaunchesInBatch = 500;
constexpr int kQueued = 200;
constexpr int kRoundTrips = 100;
constexpr int kSmallCopies = 200;
constexpr size_t kSmallBytes = 256;
constexpr size_t kLargeBytes = 32 * kMiB;
constexpr Nanoseconds kWarmUp = 20 * kMillisecond;
constexpr Nanoseconds kLongestHoldUp = 30 * kMillisecond;
constexpr int kRelaxedCapture = 2;

// Cores of one host differ by more than tracing costs, so the plain and the traced run take the same one.
// The collector's threads have started by now, and stay free.
void move_to_last_core() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  for (int core = CPU_SETSIZE - 1; core >= 0; --core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    CPU_ZERO(&allowed);
    CPU_SET(core, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return;
  }
}

template <class Work>
double host_ns_each(int times, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / times;
}

// Answers with the median, after one batch that only warms up. A batch that gives nothing was disturbed.
template <class Batch>
double answer_median(const char* key, size_t batches, const Batch& batch) {
  batch();
  std::vector<double> values;
  for (size_t i = 0; i < batches; ++i) {
    const std::optional<double> value = batch();
    if (value && std::isfinite(*value)) values.push_back(*value);
  }
  if (values.size() <= batches / 2) {
    answer_error(key, "most batches were disturbed");
    return 0;
  }
  std::sort(values.begin(), values.end());
  const double median = values[values.size() / 2];
  answer(key, std::llround(median));
  return median;
}

class CostMeter {
 public:
  explicit CostMeter(const TestGpu& gpu) : gpu_(gpu), stream_(gpu.new_stream()) {
    gpu_.call("cuEventCreate", &began_, 0U);
    gpu_.call("cuEventCreate", &ended_, 0U);
    // An idle GPU has lowered its clocks.
    gpu_.keep_busy(stream_, kWarmUp);
    launch();
    gpu_.wait(stream_);
    move_to_last_core();
  }

  void time_launches() const {
    const auto one = [&] { launch(); };
    const double launch_ns = answer_median("launch_ns", 21, [&] { return issue_ns(kLaunchesInBatch, one); });
    answer_median("queued_kernel_ns", 7,
                  [&] { return gpu_ns_each(kQueued * launch_ns, [&] { launch_many(); }); });
    answer_median("round_trip_ns", 9, [&] {
      return host_ns_each(kRoundTrips, [&] {
        launch();
        gpu_.wait(stream_);
      });
    });
  }

  void time_graph() const {
    Handle graph = nullptr, runnable = nullptr;
    gpu_.call("cuStreamBeginCapture_v2", stream_, kRelaxedCapture);
    launch_many();
    gpu_.call("cuStreamEndCapture", stream_, &graph);
    gpu_.call("cuGraphInstantiateWithFlags", &runnable, graph, 0ULL);
    const auto one = [&] { gpu_.launch_graph(runnable, stream_); };
    const double launch_ns = answer_median("graph_launch_ns", 21, [&] { return issue_ns(1, one); });
    answer_median("graph_kernel_ns", 11, [&] { return gpu_ns_each(launch_ns, one); });
  }

  void time_small_copies() const {
    void* host = pin(kSmallBytes);
    const TestGpu::Address device = allocate(kSmallBytes);
    const auto one = [&] { gpu_.upload(device, host, kSmallBytes, stream_); };
    const double copy_ns = answer_median("small_copy_ns", 11, [&] { return issue_ns(kSmallCopies, one); });
    answer_median("queued_copy_ns", 7, [&] {
      return gpu_ns_each(kQueued * copy_ns, [&] {
        for (int i = 0; i < kQueued; ++i) one();
      });
    });
    gpu_.call("cuMemFreeHost", host);
    gpu_.call("cuMemFree_v2", device);
  }

  void time_large_copies() const {
    char* host = nullptr;
    answer_median("pin_bytes_per_second", 3, [&] {
      if (host != nullptr) gpu_.call("cuMemFreeHost", host);
      return large_rate(1, [&] { host = static_cast<char*>(pin(kLargeBytes)); });
    });
    const TestGpu::Address device = allocate(kLargeBytes);
    answer_median("htod_bytes_per_second", 5, [&] {
      return large_rate(1, [&] {
        gpu_.upload(device, host, kLargeBytes, stream_);
        gpu_.wait(stream_);
      });
    });
    answer_median("dtoh_bytes_per_second", 5, [&] {
      return large_rate(1, [&] {
        gpu_.download(host, device, kLargeBytes, stream_);
        gpu_.wait(stream_);
      });
    });

    // Each direction has half of both buffers.
    constexpr size_t kHalf = kLargeBytes / 2;
    constexpr int kRounds = 3;
    Handle other = gpu_.new_stream();
    answer_median("duplex_bytes_per_second", 5, [&] {
      return large_rate(kRounds, [&] {
        for (int round = 0; round < kRounds; ++round) {
          gpu_.upload(device, host, kHalf, stream_);
          gpu_.download(host + kHalf, device + kHalf, kHalf, other);
        }
        gpu_.wait(stream_);
        gpu_.wait(other);
      });
    });
  }

 private:
  void launch() const { gpu_.launch_empty(stream_); }

  void launch_many() const {
    for (int i = 0; i < kQueued; ++i) launch();
  }

  void* pin(size_t bytes) const {
    void* memory = nullptr;
    gpu_.call("cuMemHostAlloc", &memory, bytes, 0U);
    return memory;
  }

  TestGpu::Address allocate(size_t bytes) const {
    TestGpu::Address memory = 0;
    gpu_.call("cuMemAlloc_v2", &memory, bytes);
    return memory;
  }

  template <class Work>
  static double large_rate(int buffers, const Work& work) {
    return static_cast<double>(buffers * kLargeBytes * kSecond) / host_ns_each(1, work);
  }

  // The host's time for each call. It leaves the stream idle.
  template <class Issue>
  double issue_ns(int times, const Issue& issue) const {
    const double each = host_ns_each(times, issue);
    gpu_.wait(stream_);
    return each;
  }

  // The GPU is held up until the host has issued everything, so that the host's pace does not count.
  template <class Issue>
  std::optional<double> gpu_ns_each(double issuing_ns, const Issue& issue) const {
    gpu_.keep_busy(stream_, std::min(kMillisecond + static_cast<u64>(3 * issuing_ns), kLongestHoldUp));
    gpu_.call("cuEventRecord", began_, stream_);
    issue();
    gpu_.call("cuEventRecord", ended_, stream_);
    const bool all_were_queued = gpu_.is_pending(began_);
    gpu_.wait(stream_);
    if (!all_were_queued) return std::nullopt;
    float milliseconds = 0;
    gpu_.call("cuEventElapsedTime", &milliseconds, began_, ended_);
    return static_cast<double>(milliseconds) * kMillisecond / kQueued;
  }

  const TestGpu& gpu_;
  Handle stream_;
  Handle began_ = nullptr, ended_ = nullptr;
};

}  // namespace

void answer_launch_costs(const TestGpu& gpu) { CostMeter(gpu).time_launches(); }

void ask_costs(std::string_view uuid, bool traced) {
  const auto cuda = open_driver("costs");
  if (!cuda) return;
  const TestGpu gpu(*cuda, uuid);
  const CostMeter meter(gpu);
  meter.time_launches();
  meter.time_graph();
  meter.time_small_copies();
  if (!traced) meter.time_large_copies();
}

}  // namespace warpsight::probe
