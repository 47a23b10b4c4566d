#include "export/kineto_words.h"

#include <fmt/format.h>

#include "export/json_object.h"

namespace warpsight::exporting::kineto {
namespace {

// The schema numbers enumerators from 1.
template <class Enumeration>
std::string_view pick(Enumeration value, std::initializer_list<std::string_view> words) {
  const u64 index = static_cast<u64>(value) - 1;
  return index < words.size() ? words.begin()[index] : "Unknown";
}

std::string_view name_of(schema::MemoryKind kind) {
  return pick(kind, {"Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"});
}

}  // namespace

std::string name_of(const schema::Copy& copy) {
  return fmt::format("Memcpy {} ({} -> {})", pick(copy.direction, {"HtoD", "DtoH", "DtoD", "HtoH", "PtoP"}),
                     name_of(copy.source_kind), name_of(copy.destination_kind));
}

std::string name_of(const schema::Memset& memset) {
  return fmt::format("Memset ({})", name_of(memset.memory_kind));
}

std::string_view name_of(schema::SyncKind kind) {
  return pick(kind, {"Event Sync", "Stream Wait Event", "Stream Sync", "Context Sync"});
}

std::string_view name_of(schema::OverheadKind kind) {
  return pick(kind, {"Driver Compiler", "Buffer Flush", "Instrumentation", "Resource",
                     "Runtime Triggered Module Loading", "Lazy Function Loading", "Command Buffer Full",
                     "Activity Buffer Request", "UVM Activity Init"});
}

std::string device_properties(const model::Process& process) {
  std::string json = "[";
  for (const auto& [id, device] : process.devices) {
    const schema::Device& row = device.row;
    const bool has_threads =
        row.warps_per_multiprocessor != schema::kAbsent && row.warp_size != schema::kAbsent;
    JsonObject object(json.append(json.size() > 1 ? "," : ""));
    object.number("id", id).text("name", device.name);
    if (!device.uuid.empty()) object.text("uuid", device.uuid);
    object.number("totalGlobalMem", row.memory_bytes)
        .number("computeMajor", row.capability_major)
        .number("computeMinor", row.capability_minor)
        .number("maxThreadsPerBlock", row.threads_per_block)
        .number("maxThreadsPerMultiprocessor",
                has_threads ? row.warps_per_multiprocessor * row.warp_size : schema::kAbsent)
        .number("regsPerBlock", row.registers_per_block)
        .number("regsPerMultiprocessor", row.registers_per_multiprocessor)
        .number("warpSize", row.warp_size)
        .number("sharedMemPerBlock", row.shared_bytes_per_block)
        .number("sharedMemPerMultiprocessor", row.shared_bytes_per_multiprocessor)
        .number("numSms", row.multiprocessors)
        .close();
  }
  return json + "]";
}

}  // namespace warpsight::exporting::kineto
