#pragma once

#include "diff/compare.h"
#include "render/document.h"

namespace warpsight::diff {

// `base` and `fresh` name the inputs.
render::Document diff_document(const Comparison& comparison, const std::string& base,
                               const std::string& fresh);

}  // namespace warpsight::diff
