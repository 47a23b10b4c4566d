#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "probe/library.h"

namespace warpsight::probe {

// Answers "costs.error" and ends the process. After a driver's error, no further time means anything.
[[noreturn]] void give_up_measuring(std::string_view reason);

// A driver function that is looked up once, so that a timed loop holds nothing but the call.
template <class... Arguments>
class DriverCall {
 public:
  DriverCall(const Library& cuda, const char* name)
      : cuda_(cuda), name_(name), function_(cuda.find<Arguments...>(name)) {
    if (function_ == nullptr) give_up_measuring(std::string("the driver lacks ") + name);
  }

  int code(Arguments... arguments) const { return function_(arguments...); }

  void operator()(Arguments... arguments) const {
    if (const int error = code(arguments...)) give_up_measuring(name_ + (" gave " + cuda_.explain(error)));
  }

 private:
  const Library& cuda_;
  const char* name_;
  int (*function_)(Arguments...);
};

// A context on one GPU, with two kernels. All it holds is released when the process ends.
class TestGpu {
 public:
  using Handle = void*;
  using Address = unsigned long long;

  TestGpu(const Library& cuda, std::string_view uuid);

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    DriverCall<Arguments...>(cuda_, function)(arguments...);
  }

  unsigned attribute(int id) const;
  Handle new_stream() const;
  void launch(Handle kernel, unsigned blocks, unsigned threads, Handle stream, void** parameters) const {
    launch_(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, nullptr);
  }
  void launch_empty(Handle stream) const { launch_(empty_, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr); }
  void launch_graph(Handle graph, Handle stream) const { launch_graph_(graph, stream); }
  // Launches one thread that ends after that time.
  void keep_busy(Handle stream, std::uint64_t nanoseconds) const;
  void wait(Handle stream) const { wait_(stream); }
  void upload(Address to, const void* from, size_t bytes, Handle stream) const {
    upload_(to, from, bytes, stream);
  }
  void download(void* to, Address from, size_t bytes, Handle stream) const {
    download_(to, from, bytes, stream);
  }
  bool is_pending(Handle event) const;

 private:
  const Library& cuda_;
  DriverCall<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
             void**>
      launch_{cuda_, "cuLaunchKernel"};
  DriverCall<Handle, Handle> launch_graph_{cuda_, "cuGraphLaunch"};
  DriverCall<Handle> wait_{cuda_, "cuStreamSynchronize"};
  DriverCall<Handle> query_{cuda_, "cuEventQuery"};
  DriverCall<Address, const void*, size_t, Handle> upload_{cuda_, "cuMemcpyHtoDAsync_v2"};
  DriverCall<void*, Address, size_t, Handle> download_{cuda_, "cuMemcpyDtoHAsync_v2"};
  int device_ = 0;
  Handle empty_ = nullptr, busy_ = nullptr;
};

}  // namespace warpsight::probe
