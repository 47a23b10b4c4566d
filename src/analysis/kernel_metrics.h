#pragma once

#include <map>

#include "analysis/filter.h"
#include "model/parallel.h"

// What each kernel's hardware counters read: the result of `warpsight kernels`.
namespace warpsight::analysis {

// Per launch. The average weighs each launch shape by how often it ran, not by how often it was measured.
struct MetricValues {
  std::string name, unit;
  u64 launches = 0;  // that have a value; with none, the figures mean nothing
  double min = 0, max = 0, average = 0;
};

struct KernelMetrics {
  std::string name;  // as recorded
  u64 device = 0;
  std::string device_name;
  u64 calls = 0, measured = 0, in_graphs = 0;
  u64 timed = 0;  // launches that were not replayed, and have valid times
  Nanoseconds total_ns = 0;
  std::vector<MetricValues> metrics;        // in the order in which they were asked for
  std::optional<std::string> not_measured;  // the reason, if no launch was
};

struct KernelReport {
  model::Quality quality;
  bool asked_for_counters = false;
  std::optional<u64> passes;
  std::vector<KernelMetrics> kernels;  // by name and device, longest first
};

// `progress` may be null.
Result<KernelReport> report_kernels(const model::Job& job, const Filter& filter, model::Progress* progress);

}  // namespace warpsight::analysis
