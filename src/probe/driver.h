#pragma once

#include <array>
#include <optional>
#include <string>

#include "probe/library.h"

namespace warpsight::probe {

using Uuid = std::array<unsigned char, 16>;

// As NVML writes it, which is how the two libraries' GPUs are matched.
std::string uuid_text(const Uuid& bytes);

// Answers `key` with the CUDA driver's path, or with why it cannot be loaded.
std::optional<Library> open_driver(std::string_view key);

}  // namespace warpsight::probe
