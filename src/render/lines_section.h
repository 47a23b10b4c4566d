#pragma once

#include "analysis/host_lines.h"
#include "analysis/line_times.h"
#include "analysis/summary.h"
#include "render/document.h"

namespace warpsight::render {

// `warpsight stats --by line`.
Section lines_section(const analysis::Summary& summary, const std::vector<analysis::LineTime>& lines);
Section host_lines_section(const std::vector<analysis::HostLine>& lines);
// What ~ means there.
inline constexpr std::string_view kLineEstimates = "estimated from sampled stacks";

}  // namespace warpsight::render
