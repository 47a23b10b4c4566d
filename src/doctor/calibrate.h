#pragma once

#include <optional>
#include <string>
#include <vector>

#include "doctor/facts.h"
#include "doctor/interruptions.h"
#include "format/costs.h"

// Measures what launches and copies cost on a GPU, with and without tracing.
namespace warpsight::doctor {

struct CostSubject {
  std::string host, gpu_name, gpu_uuid;
  u64 cuda_version = 0;  // the driver's
  u64 cupti_version = 0;
  std::string cupti_path;
};

struct Calibration {
  CostSubject subject;
  format::Costs costs;
  std::optional<std::string> problem;  // why some or all are missing
};

// For the probe. Its figures are cached, so they must not depend on how one run was set up.
std::vector<std::string> neutral_environment();

// Whether other programs are at work on it, as far as NVML tells.
bool is_busy(const std::string& prefix, const std::string& gpu_uuid, Nanoseconds limit,
             Interruptions& interruptions);

// Runs the probe twice, each time within `limit`. `prefix` holds warpsight's bin/ and lib/.
Calibration calibrate(const std::string& prefix, const CostSubject& subject, Nanoseconds limit,
                      Interruptions& interruptions);

// Calibrates an idle GPU of each model that CUDA shows, and caches the figures.
std::vector<Calibration> calibrate_machine(const std::string& prefix, const Machine& machine,
                                           Nanoseconds limit);

}  // namespace warpsight::doctor
