#include "probe/test_gpu.h"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "probe/driver.h"

namespace warpsight::probe {
namespace {

constexpr unsigned kNonBlockingStream = 1;
constexpr int kNotReady = 600;

// The difference is unsigned, so `busy` also ends if the GPU's timer is set back.
constexpr const char* kKernels = R"(
.version 6.0
.target sm_50
.address_size 64

.visible .entry empty() {
  ret;
}

.visible .entry busy(.param .u64 nanoseconds) {
  .reg .u64 %limit, %began, %passed;
  .reg .pred %goes_on;
  ld.param.u64 %limit, [nanoseconds];
  mov.u64 %began, %globaltimer;
again:
  mov.u64 %passed, %globaltimer;
  sub.u64 %passed, %passed, %began;
  setp.lt.u64 %goes_on, %passed, %limit;
  @%goes_on bra again;
  ret;
}
)";

int find_device(const TestGpu& gpu, const Library& cuda, std::string_view uuid) {
  int devices = 0;
  gpu.call("cuDeviceGetCount", &devices);
  for (int ordinal = 0; ordinal < devices; ++ordinal) {
    int device = 0;
    gpu.call("cuDeviceGet", &device, ordinal);
    // Under MIG, the first gives the whole GPU's id and the second the instance's.
    for (const char* function : {"cuDeviceGetUuid", "cuDeviceGetUuid_v2"}) {
      Uuid bytes{};
      if (cuda.try_call(function, bytes.data(), device) == 0 && uuid_text(bytes) == uuid) return device;
    }
  }
  give_up_measuring("CUDA does not show " + std::string(uuid));
}

}  // namespace

void give_up_measuring(std::string_view reason) {
  answer_error("costs", reason);
  _exit(EXIT_SUCCESS);
}

TestGpu::TestGpu(const Library& cuda, std::string_view uuid) : cuda_(cuda) {
  call("cuInit", 0U);
  Handle context = nullptr, module = nullptr;
  device_ = find_device(*this, cuda, uuid);
  call("cuDevicePrimaryCtxRetain", &context, device_);
  call("cuCtxSetCurrent", context);
  call("cuModuleLoadData", &module, kKernels);
  call("cuModuleGetFunction", &empty_, module, "empty");
  call("cuModuleGetFunction", &busy_, module, "busy");
}

unsigned TestGpu::attribute(int id) const {
  int value = 0;
  call("cuDeviceGetAttribute", &value, id, device_);
  return static_cast<unsigned>(value);
}

TestGpu::Handle TestGpu::new_stream() const {
  Handle stream = nullptr;
  call("cuStreamCreate", &stream, kNonBlockingStream);
  return stream;
}

void TestGpu::keep_busy(Handle stream, std::uint64_t nanoseconds) const {
  std::array<void*, 1> parameters{&nanoseconds};
  launch_(busy_, 1, 1, 1, 1, 1, 1, 0, stream, parameters.data(), nullptr);
}

bool TestGpu::is_pending(Handle event) const { return query_.code(event) == kNotReady; }

}  // namespace warpsight::probe
