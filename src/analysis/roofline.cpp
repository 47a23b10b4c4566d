#include "analysis/roofline.h"

#include <algorithm>
#include <cmath>

#include "schema/kernel_names.h"

namespace warpsight::analysis {
namespace {

// Nsight Compute's: below it on both sides, no unit is the limit.
constexpr double kLeastBindingLoad = 60;
// On a fifth of the multiprocessors, no load can reach that.
constexpr u64 kSurelyTooFew = 5;

// The tensor pipe also runs half-precision instructions, with which compilers load constants.
constexpr double kMostStrayTensorLoad = 5;

// Units that work side by side.
enum Pipe { kDouble, kSingle, kTensor, kPipes };

struct Operations {
  std::string_view metric;
  Roof roof;
  Pipe pipe;
  double lanes = 1;
};

constexpr auto kOperations = std::to_array<Operations>({
    {"flop_count_dp", Roof::fp64, kDouble},
    {"flop_count_sp", Roof::fp32, kSingle},
    // The counter takes an instruction on a pair of halves for one.
    {"flop_count_hp", Roof::fp16, kSingle, 2},
    {"flop_count_tensor_fp64", Roof::fp64_tensor, kTensor},
    {"flop_count_tensor_tf32", Roof::tf32_tensor, kTensor},
    {"flop_count_tensor_fp16", Roof::fp16_tensor, kTensor},
    {"flop_count_tensor_bf16", Roof::bf16_tensor, kTensor},
    {"flop_count_tensor_fp8", Roof::fp8_tensor, kTensor},
});

// A quantity of one launch, with what is doubtful in it.
struct Amount {
  double value = 0;
  std::optional<double> uncertainty;
  bool is_estimate = false;

  void add(const MetricValues& metric, double factor = 1) {
    value += metric.average * factor;
    if (metric.uncertainty) uncertainty = uncertainty.value_or(0) + *metric.uncertainty * factor;
    is_estimate |= metric.is_estimate;
  }
  Amount times(double factor) const {
    return {value * factor, uncertainty ? std::optional(*uncertainty * factor) : std::nullopt, is_estimate};
  }
};

// The least time that some work takes under the theoretical and under the measured roofs.
using Floors = std::array<std::optional<Amount>, 2>;

std::array<std::optional<double>, 2> both(const Ceiling& ceiling) {
  return {ceiling.theoretical, ceiling.measured};
}

class Placer {
 public:
  Placer(LaunchFigures& figures, const std::string& kernel, const Gpu& gpu)
      : figures_(figures),
        kernel_(kernel),
        ceilings_(gpu.ceilings),
        highest_megahertz_(static_cast<double>(gpu.device.row.core_clock_khz) / 1000),
        time_(figures.time_each().value_or(0)) {}

  void place() {
    if (!ceilings_[Roof::l2].theoretical)
      ceilings_[Roof::l2].theoretical = figures_.value("l2_peak_throughput");
    auto operations = count_operations();
    if (!operations) operations = estimate_operations();
    if (operations) {
      add("flop_count", "count", *operations, 1);
      add_rate("flop", "flop/s", *operations, arithmetic_);
    }
    const auto dram = sum_of({"dram_read_bytes", "dram_write_bytes"});
    place_level("dram", Roof::dram, dram, operations);
    place_level("l2", Roof::l2, sum_of({"l2_bytes"}), operations);
    place_level("l1", Roof::l1, sum_of({"l1_bytes"}), operations);
    if (!operations || !dram) return;
    if (least_[0]) add("least_time", "ns", *least_[0], 1);
    if (ceilings_[Roof::dram].measured && least_[1]) add("least_time_measured", "ns", *least_[1], 1);
  }

  void add(const std::string& name, const char* unit, const Amount& amount, double weight) {
    if (figures_.find(name) != nullptr) return;
    figures_.metrics.push_back({name, unit, Method::computed, figures_.calls, amount.value, std::nullopt,
                                std::nullopt, amount.uncertainty, amount.is_estimate, weight});
  }

 private:
  std::optional<Amount> sum_of(std::initializer_list<std::string_view> names) const {
    Amount sum;
    for (const std::string_view name : names) {
      const MetricValues* metric = figures_.find(name);
      if (metric == nullptr) return std::nullopt;
      sum.add(*metric);
    }
    return sum;
  }

  // A sum of only some kinds would pass for the whole.
  std::optional<Amount> count_operations() {
    const bool lacks_tensor_cores = ceilings_[Roof::fp32].theoretical &&
                                    !ceilings_[Roof::fp16_tensor].theoretical &&
                                    figures_.value("tensor_load").value_or(0) < 1;
    if (!sum_of({"flop_count_dp", "flop_count_sp", "flop_count_hp"}) ||
        !(lacks_tensor_cores || sum_of({"flop_count_tensor_fp16"})))
      return std::nullopt;
    Amount sum;
    std::array<std::array<Amount, kPipes>, 2> pipes;
    std::array<double, 2> without_roof{};
    for (const Operations& kind : kOperations) {
      const MetricValues* count = figures_.find(kind.metric);
      if (count == nullptr || count->average == 0) continue;
      sum.add(*count, kind.lanes);
      for (size_t i = 0; i < without_roof.size(); ++i) {
        const auto roof = both(ceilings_[kind.roof])[i];
        if (roof) pipes[i][kind.pipe].add(*count, kind.lanes * 1e9 / *roof);
        if (!roof) without_roof[i] += count->average * kind.lanes;
      }
    }
    for (size_t i = 0; i < without_roof.size(); ++i) {
      // Compilers load constants with half-precision instructions, so a few need no roof.
      if (20 * without_roof[i] > sum.value || !both(ceilings_[Roof::fp32])[i]) continue;
      arithmetic_[i] = *std::max_element(pipes[i].begin(), pipes[i].end(),
                                         [](const Amount& a, const Amount& b) { return a.value < b.value; });
    }
    return sum;
  }

  // It takes every busy cycle for multiply-adds, in the format that the name suggests.
  std::optional<Amount> estimate_operations() {
    const auto names = [&](const char* part) { return kernel_.find(part) != std::string::npos; };
    const Roof tensor = names("tf32") || names("s1688gemm") || names("nvjet_sss") ? Roof::tf32_tensor
                        : names("e4m3") || names("e5m2") || names("nvjet_qq")     ? Roof::fp8_tensor
                                                                                  : Roof::fp16_tensor;
    const MetricValues* clock = figures_.find("sm_clock");
    Amount sum{.is_estimate = true};
    Floors floors;
    for (const auto& [name, roof] : {std::pair("fma_load", Roof::fp32), std::pair("tensor_load", tensor)}) {
      const MetricValues* load = figures_.find(name);
      const auto peak = ceilings_[roof].theoretical;
      if (load == nullptr || time_ == 0 || (!peak && load->average > 0)) return std::nullopt;
      Amount percent{.is_estimate = true};
      percent.add(*load);
      if (roof == tensor && percent.value - percent.uncertainty.value_or(0) < kMostStrayTensorLoad)
        percent = {0, percent.value + percent.uncertainty.value_or(0), true};
      if (clock != nullptr && clock->average > 0) {
        percent.uncertainty =
            percent.uncertainty.value_or(0) + percent.value * clock->uncertainty.value_or(0) / clock->average;
        percent = percent.times(clock->average / highest_megahertz_);
      }
      const Amount own = percent.times(peak.value_or(0) * time_ / 1e11);
      sum.value += own.value;
      if (own.uncertainty) sum.uncertainty = sum.uncertainty.value_or(0) + *own.uncertainty;
      raise(floors, floors_of(own, roof));
    }
    arithmetic_ = floors;
    return sum;
  }

  Floors floors_of(const Amount& work, Roof roof) const {
    Floors floors;
    for (size_t i = 0; i < floors.size(); ++i) {
      if (const auto peak = both(ceilings_[roof])[i]; peak > 0) floors[i] = work.times(1e9 / *peak);
    }
    return floors;
  }

  static void raise(Floors& floors, const Floors& others) {
    for (size_t i = 0; i < floors.size(); ++i) {
      if (others[i] && (!floors[i] || others[i]->value > floors[i]->value)) floors[i] = others[i];
    }
  }

  void add_rate(const std::string& prefix, const char* unit, const Amount& work, const Floors& floors) {
    raise(least_, floors);
    if (time_ == 0) return;
    const auto over_time = [&](Amount amount, double factor) {
      amount.is_estimate |= figures_.timed == 0;
      return amount.times(factor / time_);
    };
    add(prefix + "_throughput", unit, over_time(work, 1e9), time_);
    if (floors[0]) add(prefix + "_of_peak", "%", over_time(*floors[0], 100), time_);
    if (floors[1]) add(prefix + "_of_measured_peak", "%", over_time(*floors[1], 100), time_);
  }

  void place_level(const std::string& level, Roof roof, const std::optional<Amount>& bytes,
                   const std::optional<Amount>& operations) {
    if (!bytes) return;
    add_rate(level, "bytes/s", *bytes, floors_of(*bytes, roof));
    if (!operations || bytes->value <= bytes->uncertainty.value_or(0)) return;
    Amount intensity = operations->times(1 / bytes->value);
    intensity.is_estimate |= bytes->is_estimate;
    if (bytes->uncertainty)
      intensity.uncertainty =
          intensity.uncertainty.value_or(0) + intensity.value * *bytes->uncertainty / bytes->value;
    add(roof == Roof::dram ? "arithmetic_intensity" : level + "_intensity", "flop/byte", intensity,
        bytes->value);
  }

  LaunchFigures& figures_;
  const std::string& kernel_;
  Ceilings ceilings_;
  double highest_megahertz_, time_;
  Floors arithmetic_, least_;
};

std::optional<double> highest_of(const LaunchFigures& figures,
                                 std::initializer_list<std::string_view> names) {
  std::optional<double> highest;
  for (const std::string_view name : names) highest = std::max(highest, figures.value(name));
  return highest;
}

// Some GPUs cannot sample every unit, and one that is missing may be the limit.
bool knows_every_unit(const LaunchFigures& figures) {
  const auto has = [&](std::string_view name) { return figures.find(name) != nullptr; };
  return figures.value("sm_efficiency").value_or(100) < kLeastBindingLoad ||
         ((has("compute_load") || has("tensor_load")) && (has("memory_load") || has("l1_load")));
}

Bound judge(const LaunchFigures& figures) {
  const auto compute = compute_load(figures), memory = memory_load(figures), waves = figures.value("waves");
  if (!compute || !memory) return Bound::unknown;
  if (std::max(*compute, *memory) >= kLeastBindingLoad)
    return *compute >= *memory ? Bound::compute : Bound::memory;
  return !waves || !knows_every_unit(figures) ? Bound::unknown : *waves < 1 ? Bound::grid : Bound::latency;
}

void place_shape(ShapeMetrics& shape, const std::string& kernel, const Gpu& gpu) {
  Placer placer(shape, kernel, gpu);
  if (gpu.is_nvidia)
    shape.occupancy =
        find_occupancy(gpu.device.row, shape.shape, shape.registers, shape.configured_shared_bytes);
  if (shape.occupancy) {
    const double weight = std::max(shape.time_each().value_or(1), 1.0);
    placer.add("theoretical_occupancy", "ratio", {shape.occupancy->share}, weight);
    placer.add("waves", "ratio", {shape.occupancy->waves}, weight);
    placer.add("tail", "%", {100 * shape.occupancy->tail}, weight);
  }
  placer.place();
  shape.bound = judge(shape);
  if (shape.bound == Bound::unknown && shape.occupancy && !schema::is_collective(kernel) &&
      shape.shape.blocks() <= gpu.device.row.multiprocessors / kSurelyTooFew) {
    shape.bound = Bound::grid;
  }
}

void average_shapes(KernelMetrics& kernel) {
  struct Place {
    size_t index;
    double weights = 0, time = 0;
  };
  std::map<std::string, Place> places;
  double time = 0;
  for (const ShapeMetrics& shape : kernel.shapes) {
    time += shape.time_in_all();
    for (const MetricValues& part : shape.metrics) {
      Place& place = places.try_emplace(part.name, Place{kernel.metrics.size()}).first->second;
      if (place.index == kernel.metrics.size()) kernel.metrics.push_back({part.name, part.unit, part.method});
      if (part.launches == 0) continue;
      MetricValues& sum = kernel.metrics[place.index];
      const double weight = part.weight * static_cast<double>(shape.calls),
                   share = weight / (place.weights += weight);
      place.time += shape.time_in_all();
      sum.launches += part.launches;
      sum.average += (part.average - sum.average) * share;
      sum.is_estimate |= part.is_estimate;
      if (part.min) sum.min = std::min(sum.min.value_or(*part.min), *part.min);
      sum.max = std::max(sum.max, part.max);
      // The shapes' errors may all lie one way.
      if (sum.uncertainty || part.uncertainty)
        sum.uncertainty = std::lerp(sum.uncertainty.value_or(0), part.uncertainty.value_or(0), share);
    }
  }
  std::vector<MetricValues> kept;
  for (MetricValues& metric : kernel.metrics) {
    if (!metric.uncertainty || time == 0 ||
        allow_for_unresolved(metric, 1 - places.at(metric.name).time / time))
      kept.push_back(std::move(metric));
  }
  kernel.metrics = std::move(kept);
}

}  // namespace

std::optional<double> compute_load(const LaunchFigures& figures) {
  const auto whole = figures.value("compute_load");
  return whole ? whole
         : figures.find("issue_load") != nullptr
             ? highest_of(figures, {"issue_load", "tensor_load", "fma_load", "fp64_load"})
             : std::nullopt;
}

std::optional<double> memory_load(const LaunchFigures& figures) {
  const auto whole = figures.value("memory_load");
  return whole ? whole
               : highest_of(figures, {"dram_load", "dram_of_peak", "l2_load", "l2_least_load", "l1_load"});
}

void place_under_roofs(KernelMetrics& kernel, const Gpu& gpu) {
  std::map<Bound, double> times;
  for (ShapeMetrics& shape : kernel.shapes) {
    place_shape(shape, kernel.name, gpu);
    times[shape.bound] += std::max(shape.time_in_all(), static_cast<double>(shape.calls));
  }
  average_shapes(kernel);
  kernel.bound = std::max_element(times.begin(), times.end(), [](auto& a, auto& b) {
                   return a.second < b.second;
                 })->first;
}

}  // namespace warpsight::analysis
