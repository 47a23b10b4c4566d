#pragma once

#include "analysis/summary.h"
#include "render/document.h"

// The sections of `warpsight stats`; docs/stats.md describes them.
namespace warpsight::render {

// stats_overview.cpp: shown in the terminal as sentences.
Section failures_section(const analysis::Summary& summary);
Section totals_section(const analysis::Summary& summary);
// Empty without --duty.
Section duty_section(const analysis::Summary& summary);
Section paging_section(const analysis::Summary& summary);
Section conditions_section(const analysis::Summary& summary);

// stats_timings.cpp: by name, the most time first.
Section kernels_section(const analysis::Summary& summary);
Section graphs_section(const analysis::Summary& summary);
Section copies_section(const analysis::Summary& summary);
Section memsets_section(const analysis::Summary& summary);
Section calls_section(const analysis::Summary& summary);
Section ranges_section(const analysis::Summary& summary);
Section delay_section(const analysis::Summary& summary);
Section overhead_section(const analysis::Summary& summary);

// stats_places.cpp: by where the work ran.
Section streams_section(const analysis::Summary& summary);
Section devices_section(const analysis::Summary& summary);
Section communication_section(const analysis::Summary& summary);
Section processes_section(const analysis::Summary& summary);

inline Value fraction(u64 part, u64 whole) {
  return whole == 0 ? Value(nullptr) : Value(static_cast<double>(part) / static_cast<double>(whole));
}

template <class T>
std::vector<T> operator+(std::vector<T> front, const std::vector<T>& back) {
  front.reserve(front.size() + back.size());
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

// Host, pid and rank. The terminal shows them only where there are several processes.
template <class Report>
std::vector<Column> process_columns(const Report& report) {
  const bool several = report.processes.size() > 1;
  return {{"host"}, {"pid", several ? "pid" : "", Unit::id, 6}, {"rank", several ? "rank" : "", Unit::id, 8}};
}
Values process_values(const model::Process& process);

}  // namespace warpsight::render
