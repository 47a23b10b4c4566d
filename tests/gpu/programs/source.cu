// Kernels whose stalls are known, run in the way that the argument names. A comment names each line's stall.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <map>
#include <string>
#include <thread>

#include "check.h"

__global__ void vector_add(const float* a, const float* b, float* c, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  c[i] = a[i] + b[i];  // stall: memory
}

__device__ __forceinline__ float halve(float x) {
  return x * 0.5F + 1;  // stall: inlined
}

__device__ __noinline__ float churn(float x) {
  for (int i = 0; i < 64; ++i) x = __sinf(x);  // stall: called
  return x;
}

__global__ void arithmetic(float* values, int rounds) {
  float x = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < 256; ++i) x = halve(x);
    x = churn(x);
  }
  values[threadIdx.x] = x;
}

namespace {

constexpr int kCount = 1 << 25;

struct Vectors {
  Vectors() {
    CHECK(cudaMalloc(&a, size_t{3} * kCount * sizeof(float)));
    CHECK(cudaMemset(a, 1, size_t{3} * kCount * sizeof(float)));
  }
  void add(int times, cudaStream_t stream = nullptr, int count = kCount) const {
    for (int i = 0; i < times; ++i)
      vector_add<<<blocks_for(count), kBlockSize, 0, stream>>>(a, a + kCount, a + 2 * kCount, count);
  }
  void compute(int times) const {
    for (int i = 0; i < times; ++i) arithmetic<<<1024, kBlockSize>>>(a, 20);
  }

  float* a = nullptr;
};

// Prints how long the work took, once it is warm.
template <class Work>
void report_time(const char* name, const Work& work) {
  work(1);
  CHECK(cudaDeviceSynchronize());
  const auto began = std::chrono::steady_clock::now();
  work(1000);
  CHECK(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  size_t free = 0, total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  std::printf("{\"work\": \"%s\", \"ms\": %.2f, \"used_mib\": %zu}\n", name, took.count(),
              (total - free) >> 20);
}

void plain() {
  const Vectors vectors;
  report_time("add", [&](int times) { vectors.add(times); });
  report_time("arithmetic", [&](int times) { vectors.compute(times / 4 + 1); });
  report_time("launches", [&](int times) { vectors.add(10 * times, nullptr, 1); });
}

// The process's first launch is a captured one.
void graph() {
  const Vectors vectors;
  cudaStream_t stream;
  cudaGraph_t captured;
  cudaGraphExec_t runnable;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  vectors.add(10, stream);
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&runnable, captured));
  report_time("graph", [&](int times) {
    for (int i = 0; i <= times / 10; ++i) CHECK(cudaGraphLaunch(runnable, stream));
  });
}

void reset() {
  Vectors().add(200);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDeviceReset());
  Vectors().compute(50);
  CHECK(cudaDeviceSynchronize());
}

// Only the additions are inside the windows.
void windows() {
  const Vectors vectors;
  for (int i = 0; i < 3; ++i) {
    vectors.compute(20);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStart());
    vectors.add(100);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStop());
  }
  vectors.compute(20);
  CHECK(cudaDeviceSynchronize());
}

void leave_running() { Vectors().add(1000); }

// More than a second in which nothing is waited for but the launch queue.
void lasting() {
  Vectors().add(12'000);
  CHECK(cudaDeviceSynchronize());
}

// Other threads are still launching when the program exits.
void leave_launching() {
  static std::atomic<bool> is_over{false};
  static std::atomic<int> running{0};
  // After the collector's exit handler, and before the runtime frees what the threads use.
  std::atexit([] {
    for (is_over = true; running > 0;) std::this_thread::yield();
  });
  const Vectors vectors;
  for (int i = 0; i < 4; ++i) {
    ++running;
    std::thread([vectors] {
      for (int round = 0; round < 10'000 && !is_over; ++round) {
        vectors.add(1, cudaStreamPerThread);
        cudaStreamSynchronize(cudaStreamPerThread);
      }
      --running;
    }).detach();
  }
  std::this_thread::sleep_for(std::chrono::seconds(1));
}

#define DRIVER(function, ...)                                                                    \
  if (reinterpret_cast<decltype(&function)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #function))( \
          __VA_ARGS__))                                                                          \
  std::abort()

// Modules compiled at run time take each other's place. Kernel N runs for N times 10 ms.
void unload() {
  CHECK(cudaFree(nullptr));
  for (int number = 1; number <= 3; ++number) {
    const std::string name = "spin" + std::to_string(number);
    const std::string ptx = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry " + name + R"(() {
      .reg .u64 %began, %passed;
      .reg .pred %more;
      mov.u64 %began, %globaltimer;
    again:
      mov.u64 %passed, %globaltimer;
      sub.u64 %passed, %passed, %began;
      setp.lt.u64 %more, %passed, )" +
                            std::to_string(number) + "0000000; @%more bra again; ret; }";
    CUmodule module;
    CUfunction kernel;
    DRIVER(cuModuleLoadData, &module, ptx.c_str());
    DRIVER(cuModuleGetFunction, &kernel, module, name.c_str());
    DRIVER(cuLaunchKernel, kernel, 64, 1, 1, 128, 1, 1, 0, nullptr, nullptr, nullptr);
    CHECK(cudaDeviceSynchronize());
    DRIVER(cuModuleUnload, module);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> ways{
      {"plain", plain},   {"graph", graph},           {"reset", reset},     {"windows", windows},
      {"unload", unload}, {"running", leave_running}, {"lasting", lasting}, {"threads", leave_launching}};
  ways.at(argc > 1 ? argv[1] : "plain")();
}
