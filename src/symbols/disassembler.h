#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/gpu_code.h"

namespace warpsight::symbols {

// Replaces the functions' instructions with those that nvdisasm finds for these symbols of the cubin.
// The error is a whole sentence.
Status disassemble(const std::string& cubin, const std::vector<u64>& symbol_indices,
                   std::vector<model::GpuFunction>& functions);

}  // namespace warpsight::symbols
