#include "analysis/kernel_metrics.h"

#include <array>
#include <cmath>

#include "analysis/kernel_counters.h"
#include "analysis/unusable_rows.h"
#include "analysis/walk.h"
#include "schema/kernel_names.h"

namespace warpsight::analysis {
namespace {

using schema::Kernel;

struct Shape {
  u64 launches = 0;
  std::vector<Measurement> measurements;
};

struct Gathered {
  KernelMetrics kernel;
  std::map<std::array<u64, 8>, Shape> shapes;  // by process, grid, block and shared memory
};

class Gatherer final : public Visitor {
 public:
  void read(const model::Source& source, const Filter& filter, u64 origin, model::Progress* progress) {
    measured_ = counters.read(source);
    const Needs needs{
        {{schema::Table::kernel,
          columns_of(&Kernel::flags, &Kernel::graph, &Kernel::grid_x, &Kernel::grid_y, &Kernel::grid_z,
                     &Kernel::block_x, &Kernel::block_y, &Kernel::block_z, &Kernel::dynamic_shared_bytes)}}};
    Walk walk(source, filter, origin, needs, progress);
    names_ = &walk.names();
    process_ = &source.process;
    places_ = {};
    walk.run(*this);
    lost_rows += walk.lost_rows();
    ++process_number_;
  }

  void on_work(const Work& work, Row row) override {
    Gathered& entry = *places_.get(work.name, work.device, [&] { return &place_for(work); });
    KernelMetrics& kernel = entry.kernel;
    ++kernel.calls;
    kernel.timed += work.timed ? 1 : 0;
    kernel.total_ns += work.timed ? work.end - work.start : 0;
    invalid_timestamps += work.timed || work.replayed ? 0 : 1;
    kernel.in_graphs += row[&Kernel::graph] != model::kAbsent ? 1 : 0;
    if (measured_.empty()) return;
    Shape& shape = entry.shapes[{process_number_, row[&Kernel::grid_x], row[&Kernel::grid_y],
                                 row[&Kernel::grid_z], row[&Kernel::block_x], row[&Kernel::block_y],
                                 row[&Kernel::block_z], row[&Kernel::dynamic_shared_bytes]}];
    ++shape.launches;
    const auto measurement = work.replayed ? measured_.find(row[&Kernel::correlation]) : measured_.end();
    if (measurement != measured_.end()) shape.measurements.push_back(std::move(measurement->second));
  }

  std::map<std::pair<std::string, u64>, Gathered> kernels;
  CounterReader counters;
  u64 invalid_timestamps = 0, lost_rows = 0;

 private:
  Gathered& place_for(const Work& work) {
    const std::string& name = names_->kernels()[work.name];
    const auto device = process_->devices.find(work.device);
    const KernelMetrics blank{name, work.device,
                              device != process_->devices.end() ? device->second.name : ""};
    return kernels.try_emplace({name, work.device}, Gathered{blank}).first->second;
  }

  std::unordered_map<u64, Measurement> measured_;
  IdCache<Gathered*> places_;
  NameTables* names_ = nullptr;
  const model::Process* process_ = nullptr;
  u64 process_number_ = 0;
};

void drop_first_launches(Shape& shape) {
  std::set<u64> have_later;
  for (const Measurement& one : shape.measurements) {
    if (!one.is_first_launch) have_later.insert(one.variant);
  }
  std::erase_if(shape.measurements, [&](const Measurement& one) {
    return one.is_first_launch && have_later.contains(one.variant);
  });
}

void sum_up(Gathered& entry, const CounterReader& counters) {
  KernelMetrics& kernel = entry.kernel;
  std::map<size_t, std::pair<MetricValues, double>> sums;  // with their weights
  for (auto& [key, shape] : entry.shapes) {
    drop_first_launches(shape);
    kernel.measured += shape.measurements.size();
    for (const Measurement& measurement : shape.measurements) {
      const double weight =
          static_cast<double>(shape.launches) / static_cast<double>(shape.measurements.size());
      for (const auto& [number, value] : measurement.values) {
        auto& [values, weights] =
            sums.try_emplace(number, MetricValues{counters.name(number), counters.unit(number)}, 0)
                .first->second;
        if (std::isnan(value)) continue;
        values.min = values.launches == 0 ? value : std::min(values.min, value);
        values.max = values.launches++ == 0 ? value : std::max(values.max, value);
        weights += weight;
        values.average += (value - values.average) * (weight / weights);
      }
    }
  }
  for (auto& [number, sum] : sums) kernel.metrics.push_back(std::move(sum.first));
}

std::string why_not_measured(const KernelMetrics& kernel, bool counters_failed) {
  if (counters_failed) return "counters were unavailable";
  if (kernel.in_graphs == kernel.calls) return "it ran only inside CUDA graphs, whose nodes are not replayed";
  if (schema::is_collective(kernel.name)) return "it waits for peers, and would never end if replayed alone";
  return "no launch was chosen, or one was made while a graph was being captured";
}

}  // namespace

Result<KernelReport> report_kernels(const model::Job& job, const Filter& filter, model::Progress* progress) {
  const auto sources = select_sources(job, filter);
  if (!sources) return sources.error();
  KernelReport report{job.quality};
  Gatherer gatherer;
  bool counters_failed = false;
  for (const model::Source* source : *sources) {
    gatherer.read(*source, filter, job.origin, progress);
    report.asked_for_counters |= source->process.text(schema::property::kMetrics).has_value();
    counters_failed |= source->process.collection(schema::property::kCounters).state ==
                       model::Collection::State::unsupported;
    report.passes = std::max(report.passes, source->process.number(schema::property::kCounterPasses));
  }
  for (auto& [key, entry] : gatherer.kernels) {
    sum_up(entry, gatherer.counters);
    if (report.asked_for_counters && entry.kernel.measured == 0)
      entry.kernel.not_measured = why_not_measured(entry.kernel, counters_failed);
    report.kernels.push_back(std::move(entry.kernel));
  }
  std::stable_sort(report.kernels.begin(), report.kernels.end(),
                   [](const auto& a, const auto& b) { return a.total_ns > b.total_ns; });
  report_unusable_rows(gatherer.invalid_timestamps, gatherer.lost_rows + gatherer.counters.lost_rows(),
                       report.quality);
  return report;
}

}  // namespace warpsight::analysis
