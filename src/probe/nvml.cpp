#include <algorithm>
#include <array>
#include <vector>

#include "probe/library.h"
#include "probe/questions.h"

namespace warpsight::probe {
namespace {

using Device = void*;

constexpr int kMultiprocessorClock = 1, kMemoryClock = 2;
constexpr int kDieSensor = 0;

// nvmlProcessInfo_v2_t
struct ProcessInfo {
  unsigned pid;
  unsigned long long memory_bytes;  // all ones if unknown
  unsigned gpu_instance, compute_instance;
};

const char* describe_nvml_error(void* handle, int code) {
  const auto function = reinterpret_cast<const char* (*)(int)>(dlsym(handle, "nvmlErrorString"));
  return function ? function(code) : nullptr;
}

template <class Value = unsigned, class... Arguments>
void ask_number(const Library& nvml, const char* key, const char* function, Arguments... arguments) {
  Value value = 0;
  if (nvml.call(key, function, arguments..., &value)) answer(key, std::to_string(value));
}

template <class... Arguments>
bool ask_text(const Library& nvml, const char* key, const char* function, Arguments... arguments) {
  std::array<char, 256> text{};
  if (!nvml.call(key, function, arguments..., text.data(), unsigned{text.size() - 1})) return false;
  answer(key, text.data());
  return true;
}

// Answers "PID:BYTES PID:BYTES ...", with no BYTES where they are unknown.
void ask_processes(const Library& nvml, Device device) {
  std::vector<ProcessInfo> processes(4096);
  auto count = static_cast<unsigned>(processes.size());
  if (!nvml.call("gpu.processes", "nvmlDeviceGetComputeRunningProcesses_v3", device, &count,
                 processes.data())) {
    return;
  }
  processes.resize(std::min<size_t>(count, processes.size()));
  std::string list;
  for (const ProcessInfo& process : processes) {
    list += std::to_string(process.pid) + ':';
    if (process.memory_bytes != ~0ULL) list += std::to_string(process.memory_bytes);
    list += ' ';
  }
  answer("gpu.processes", list);
}

// What nvidia-smi calls the addressing mode. Drivers before release 580 lack the function.
void ask_addressing_mode(const Library& nvml, Device device) {
  constexpr std::array<const char*, 3> kModes{"none", "hmm", "ats"};
  // nvmlDeviceAddressingMode_v1_t: its version is its size, with the revision in the top byte.
  struct {
    unsigned version = 8U | 1U << 24;
    unsigned value = 0;
  } mode;
  if (nvml.try_call("nvmlDeviceGetAddressingMode", device, &mode) == 0 && mode.value < kModes.size())
    answer("gpu.addressing_mode", kModes[mode.value]);
}

void ask_device(const Library& nvml, Device device) {
  if (!ask_text(nvml, "gpu", "nvmlDeviceGetUUID", device)) return;
  ask_text(nvml, "gpu.name", "nvmlDeviceGetName", device);
  ask_number(nvml, "gpu.core_clock_mhz", "nvmlDeviceGetClockInfo", device, kMultiprocessorClock);
  ask_number(nvml, "gpu.max_core_clock_mhz", "nvmlDeviceGetMaxClockInfo", device, kMultiprocessorClock);
  ask_number(nvml, "gpu.memory_clock_mhz", "nvmlDeviceGetClockInfo", device, kMemoryClock);
  ask_number(nvml, "gpu.max_memory_clock_mhz", "nvmlDeviceGetMaxClockInfo", device, kMemoryClock);
  ask_number<unsigned long long>(nvml, "gpu.throttle", "nvmlDeviceGetCurrentClocksThrottleReasons", device);
  ask_number(nvml, "gpu.temperature_celsius", "nvmlDeviceGetTemperature", device, kDieSensor);
  ask_number(nvml, "gpu.pcie_generation", "nvmlDeviceGetCurrPcieLinkGeneration", device);
  ask_number(nvml, "gpu.max_pcie_generation", "nvmlDeviceGetMaxPcieLinkGeneration", device);
  ask_number(nvml, "gpu.pcie_width", "nvmlDeviceGetCurrPcieLinkWidth", device);
  ask_number(nvml, "gpu.max_pcie_width", "nvmlDeviceGetMaxPcieLinkWidth", device);
  unsigned mig = 0, pending_mig = 0;
  if (nvml.try_call("nvmlDeviceGetMigMode", device, &mig, &pending_mig) == 0) answer("gpu.mig", mig);
  std::array<unsigned, 2> utilization{};  // nvmlUtilization_t: the cores', then the memory's
  if (nvml.try_call("nvmlDeviceGetUtilizationRates", device, utilization.data()) == 0)
    answer("gpu.utilization_percent", utilization[0]);
  ask_addressing_mode(nvml, device);
  ask_processes(nvml, device);
}

}  // namespace

void ask_nvml() {
  const auto nvml = Library::open("nvml", "libnvidia-ml.so.1", describe_nvml_error);
  if (!nvml || !nvml->call("nvml", "nvmlInit_v2")) return;
  ask_text(*nvml, "driver_version", "nvmlSystemGetDriverVersion");
  unsigned devices = 0;
  if (!nvml->call("nvml", "nvmlDeviceGetCount_v2", &devices)) return;
  for (unsigned index = 0; index < devices; ++index) {
    Device device = nullptr;
    if (nvml->call("nvml", "nvmlDeviceGetHandleByIndex_v2", index, &device)) ask_device(*nvml, device);
  }
}

}  // namespace warpsight::probe
