#pragma once

#include "analysis/line_times.h"
#include "analysis/summary.h"
#include "render/document.h"

namespace warpsight::render {

// `warpsight stats --by line`.
Section lines_section(const analysis::Summary& summary, const std::vector<analysis::LineTime>& lines);
// What ~ means there.
inline constexpr std::string_view kLineEstimates = "partly judged by like launches that have a stack";

}  // namespace warpsight::render
