#pragma once

#include <array>
#include <functional>

#include "export/selection.h"
#include "schema/counters.h"

// Quantities over time, for the timelines' counter tracks: memory in use, sensors and sampled counters.
namespace warpsight::exporting {

struct Curve {
  u64 device;  // absent for the process as a whole
  std::string_view name, unit;

  bool operator<(const Curve& other) const {
    return std::tie(device, name) < std::tie(other.device, other.name);
  }
};

// The value holds from that time on.
using PointSink = std::function<void(const Curve& curve, u64 time, double value)>;

// Makes one process's curves. Each curve's points come in order of time, counted from the recording's start.
class Curves {
 public:
  explicit Curves(PointSink sink) : sink_(std::move(sink)) {}

  static bool takes(schema::Table table) {
    return table == schema::Table::device_sample || table == schema::Table::counter_sample;
  }
  void add(const Item& sample);
  // Ends the sampled curves, and adds those of memory, which take a pass of their own.
  void finish(Selection& selection, const model::Source& source);

 private:
  struct Stretch {
    double value;
    u64 until;
  };

  void add_sensors(const Item& item);
  void add_counters(const Item& item);
  void hold(const Curve& curve, const Item& item, double value);

  PointSink sink_;
  std::map<Curve, Stretch> last_;
};

struct SampledQuantity {
  u64 schema::CounterSample::*member;
  std::string_view key, label;
  bool is_load;  // else bytes
};

inline constexpr auto kSampledQuantities = [] {
  using Sample = schema::CounterSample;
  return std::to_array<SampledQuantity>({
      {&Sample::active, "active_percent", "Multiprocessors active", true},
      {&Sample::warps, "warps_percent", "Warps resident", true},
      {&Sample::issue, "issue_percent", "Instructions issued", true},
      {&Sample::tensor, "tensor_percent", "Tensor cores", true},
      {&Sample::fma, "fma_percent", "FMA units", true},
      {&Sample::fp64, "fp64_percent", "FP64 units", true},
      {&Sample::l1, "l1_percent", "L1 cache", true},
      {&Sample::l2, "l2_percent", "L2 cache", true},
      {&Sample::dram, "dram_percent", "DRAM", true},
      {&Sample::dram_read_bytes, "dram_read_bytes", "DRAM read", false},
      {&Sample::dram_write_bytes, "dram_write_bytes", "DRAM written", false},
      {&Sample::pcie_read_bytes, "pcie_read_bytes", "PCIe received", false},
      {&Sample::pcie_write_bytes, "pcie_write_bytes", "PCIe sent", false},
      {&Sample::nvlink_read_bytes, "nvlink_read_bytes", "NVLink received", false},
      {&Sample::nvlink_write_bytes, "nvlink_write_bytes", "NVLink sent", false},
  });
}();

inline double percent_of_peak(u64 load) {
  return 100.0 * static_cast<double>(load) / schema::CounterSample::kPeak;
}

}  // namespace warpsight::exporting
