#include "probe/driver.h"

#include "probe/questions.h"

namespace warpsight::probe {
namespace {

struct Attribute {
  const char* key;
  int id;  // a CUdevice_attribute
};

constexpr Attribute kAttributes[] = {
    {"gpu.multiprocessors", 16},        {"gpu.compute_mode", 20},
    {"gpu.capability_major", 75},       {"gpu.capability_minor", 76},
    {"gpu.pageable_access", 88},        {"gpu.concurrent_managed_access", 89},
    {"gpu.uses_host_page_tables", 100}, {"gpu.peak_core_clock_khz", 13},
    {"gpu.peak_memory_clock_khz", 36},  {"gpu.memory_bus_bits", 37},
};

const char* describe_driver_error(void* handle, int code) {
  const char* name = nullptr;
  Library(handle, nullptr).try_call("cuGetErrorName", code, &name);
  return name;
}

void ask_device(const Library& cuda, int ordinal) {
  int device = 0;
  Uuid uuid{};
  if (!cuda.call("devices", "cuDeviceGet", &device, ordinal)) return;
  // Under MIG, this first version gives the whole GPU's id, as NVML does.
  if (!cuda.call("devices", "cuDeviceGetUuid", uuid.data(), device)) return;
  answer("gpu", uuid_text(uuid));
  answer("gpu.device", ordinal);

  std::array<char, 256> name{};
  if (cuda.call("gpu.name", "cuDeviceGetName", name.data(), int{name.size() - 1}, device)) {
    answer("gpu.name", name.data());
  }
  size_t bytes = 0;
  if (cuda.call("gpu.memory_bytes", "cuDeviceTotalMem_v2", &bytes, device)) {
    answer("gpu.memory_bytes", std::to_string(bytes));
  }
  for (const auto& [key, id] : kAttributes) {
    int value = 0;
    if (cuda.call(key, "cuDeviceGetAttribute", &value, id, device)) answer(key, value);
  }
}

}  // namespace

std::string uuid_text(const Uuid& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "GPU-";
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += kDigits[bytes[i] >> 4];
    text += kDigits[bytes[i] & 0xf];
  }
  return text;
}

std::optional<Library> open_driver(std::string_view key) {
  return Library::open(key, "libcuda.so.1", describe_driver_error);
}

void ask_driver() {
  const auto cuda = open_driver("driver_library");
  if (!cuda) return;
  int version = 0;
  if (cuda->call("cuda_version", "cuDriverGetVersion", &version)) answer("cuda_version", version);

  int devices = 0;
  if (!cuda->call("devices", "cuInit", 0U) || !cuda->call("devices", "cuDeviceGetCount", &devices)) return;
  answer("devices", devices);
  for (int ordinal = 0; ordinal < devices; ++ordinal) ask_device(*cuda, ordinal);
}

}  // namespace warpsight::probe
