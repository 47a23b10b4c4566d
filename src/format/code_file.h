#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/units.h"

// The GPU code that a recording keeps: one compressed file for each module, named by PcSample::code.
namespace warpsight::format {

// A hash of all its bytes.
u64 code_id(std::string_view bytes);
std::string code_path(const std::string& recording, u64 code);

// Any number of processes may store the same module at once. Errors of both hold the cause alone.
Status write_code(const std::string& path, std::string_view bytes);
Result<std::string> read_code(const std::string& path);

}  // namespace warpsight::format
