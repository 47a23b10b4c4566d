#pragma once

#include "analysis/source_stalls.h"
#include "render/document.h"

namespace warpsight::render {

// With `whole_listing` every instruction of every kernel is listed, and without it only those around the
// hottest.
Document source_document(const analysis::SourceReport& report, const std::string& subject,
                         bool whole_listing);

}  // namespace warpsight::render
