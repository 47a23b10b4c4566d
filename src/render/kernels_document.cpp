#include "render/kernels_document.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/names.h"
#include "render/short_names.h"
#include "render/text.h"

namespace warpsight::render {
namespace {

using analysis::KernelMetrics;
using analysis::MetricValues;

constexpr u64 kKernelsSpelledOut = 10;

std::string with_unit(double value, const std::string& unit) {
  const auto whole = static_cast<u64>(std::llround(std::clamp(value, 0.0, 9e18)));
  if (unit == "%") return fmt::format("{:.2f}%", value);
  if (unit == "bytes") return format_bytes(whole);
  if (unit == "bytes/s") return format_rate(value);
  if (unit == "ns") return format_duration(whole);
  if (unit == "level") return fmt::format("{:.3g} of 10", value);
  const std::string number = value >= 1000 || value == static_cast<double>(whole)
                                 ? format_count(whole)
                                 : fmt::format("{:.4g}", value);
  return unit == "count" || unit == "ratio" ? number : number + " " + unit;
}

// Counts stay exact.
Value figure(const MetricValues& metric, double value) {
  if (metric.launches == 0) return nullptr;
  return value >= 0 && value < 9e18 && value == std::floor(value) ? Value(static_cast<u64>(value)) : value;
}

Values figures_of(const MetricValues& metric) {
  return {figure(metric, metric.average),
          figure(metric, metric.min),
          figure(metric, metric.max),
          metric.unit,
          "replay",
          metric.launches};
}

const std::vector<Column> kFigureColumns{{"avg"}, {"min"}, {"max"}, {"unit"}, {"method"}, {"invocations"}};

Nested nested_metrics(const KernelMetrics& kernel) {
  Section section{.columns = {{"name"}}, .shape = Shape::keyed};
  section.columns.insert(section.columns.end(), kFigureColumns.begin(), kFigureColumns.end());
  for (const MetricValues& metric : kernel.metrics) {
    Values& row = section.rows.emplace_back(figures_of(metric));
    row.insert(row.begin(), metric.name);
  }
  return {std::make_shared<const Section>(std::move(section))};
}

Section kernels_section(const analysis::KernelReport& report) {
  Section section{"kernels",
                  "Kernels",
                  {{"total_ns", "time", Unit::duration, 6},
                   {"calls", "calls", Unit::count},
                   {"measured", report.asked_for_counters ? "measured" : "", Unit::count},
                   {"timed"},
                   {"device"},
                   {"bound"},
                   {"not_measured"},
                   {"metrics"},
                   {"name", "name", Unit::kernel_name}}};
  u64 calls = 0, measured = 0;
  std::map<std::string, u64> reasons;
  for (const KernelMetrics& kernel : report.kernels) {
    section.rows.push_back({known_if(kernel.timed > 0, kernel.total_ns), kernel.calls, kernel.measured,
                            kernel.timed, kernel.device, "unknown", or_null(kernel.not_measured),
                            nested_metrics(kernel), analysis::demangle(kernel.name)});
    calls += kernel.calls;
    measured += kernel.measured;
    if (kernel.not_measured) ++reasons[*kernel.not_measured];
  }
  if (report.kernels.empty()) {
    section.notes.emplace_back("No kernel is in this selection.");
  } else if (!report.asked_for_counters) {
    section.notes.emplace_back("There are no counters. `warpsight record --metrics LIST` reads them.");
  } else if (report.passes) {
    section.notes.push_back(
        fmt::format("The counters are of {} of {}, each replayed in {}. Times leave replayed launches out.",
                    format_count(measured), counted(calls, "launch", "launches"),
                    counted(*report.passes, "pass", "passes")));
  }
  for (const auto& [reason, kernels] : reasons)
    section.notes.push_back(
        fmt::format("Not measured, {}: {}.", counted(kernels, "kernel", "kernels"), reason));
  return section;
}

// CSV cannot nest.
Section flat_metrics_section(const analysis::KernelReport& report) {
  Section section{.key = "metrics", .columns = kFigureColumns};
  section.columns.insert(section.columns.end(), {{"metric"}, {"name"}, {"device"}});
  section.is_whole = true;
  for (const KernelMetrics& kernel : report.kernels) {
    const std::string name = analysis::demangle(kernel.name);
    for (const MetricValues& metric : kernel.metrics) {
      Values& row = section.rows.emplace_back(figures_of(metric));
      row.insert(row.end(), {metric.name, name, kernel.device});
    }
  }
  return section;
}

Section spelled_out(const KernelMetrics& kernel, bool names_device) {
  Section section{
      "",
      fmt::format("{}{}: {} of {}", fit(printable(compact_name(analysis::demangle(kernel.name))), 80),
                  names_device ? fmt::format(" on GPU {}", kernel.device) : "", format_count(kernel.measured),
                  counted(kernel.calls, "invocation", "invocations")),
      {{"", "min", Unit::id, 5}, {"", "max", Unit::id, 5}, {"", "average", Unit::id}, {"", "metric"}}};
  section.is_whole = true;
  for (const MetricValues& metric : kernel.metrics) {
    const auto shown = [&](double value) {
      return metric.launches == 0 ? "undefined" : with_unit(value, metric.unit);
    };
    section.rows.push_back({shown(metric.min), shown(metric.max), shown(metric.average), metric.name});
  }
  return section;
}

}  // namespace

Document kernels_document(const analysis::KernelReport& report, const std::string& subject,
                          std::optional<u64> top) {
  Document document{subject, report.quality, {kernels_section(report), flat_metrics_section(report)}};
  const bool several_devices = std::any_of(
      report.kernels.begin(), report.kernels.end(),
      [&](const KernelMetrics& kernel) { return kernel.device != report.kernels.front().device; });
  u64 measured = 0;
  for (const KernelMetrics& kernel : report.kernels) {
    if (kernel.measured > 0 && measured++ < top.value_or(kKernelsSpelledOut))
      document.sections.push_back(spelled_out(kernel, several_devices));
  }
  if (measured > top.value_or(kKernelsSpelledOut)) {
    document.sections.push_back(
        {.notes = {fmt::format("`warpsight kernels {} --top {}` shows the counters of every kernel.", subject,
                               report.kernels.size())}});
  }
  return document;
}

}  // namespace warpsight::render
