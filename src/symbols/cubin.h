#pragma once

#include <string>

#include "base/result.h"
#include "model/gpu_code.h"

namespace warpsight::symbols {

// Lines come from the cubin's own table, and text from nvdisasm. The error holds the cause alone.
Result<model::GpuCode> read_cubin(const std::string& bytes, const model::CodeChoice& choice);

}  // namespace warpsight::symbols
