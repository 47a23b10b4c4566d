#pragma once

#include "doctor/calibrate.h"
#include "doctor/facts.h"
#include "render/document.h"

namespace warpsight::doctor {

// The facts and the findings that follow from them, for every output format.
render::Document report(const Machine& machine,
                        const std::optional<std::vector<Calibration>>& calibrations = {});

}  // namespace warpsight::doctor
