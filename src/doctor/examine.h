#pragma once

#include <string>

#include "doctor/facts.h"

namespace warpsight::doctor {

// Gathers every fact: about MUSA if its SDK is there and no NVIDIA GPU, else about CUDA.
// `prefix` holds warpsight's bin/ and lib/; `limit` holds for each run of the probe.
Machine examine(const std::string& prefix, Nanoseconds limit);

}  // namespace warpsight::doctor
