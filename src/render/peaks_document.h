#pragma once

#include "analysis/peaks.h"
#include "render/document.h"

namespace warpsight::render {

Document peaks_document(const analysis::PeakReport& report, const std::string& subject);

}  // namespace warpsight::render
