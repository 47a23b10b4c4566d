#pragma once

#include <array>

#include "format/figures.h"

// What launches and copies cost on the machine that made a recording, with and without tracing.
namespace warpsight::format {

struct CostFigure {
  std::string_view name;
  std::string_view meaning;
  // Nothing outside these is a measurement of a working GPU that the probe had to itself.
  u64 least, most;
};

// Each time has a twin whose name begins with kTraced.
inline constexpr std::array<CostFigure, 7> kCostTimes{{
    {"launch_ns", "Launching a kernel", 100, 200 * kMicrosecond},
    {"queued_kernel_ns", "Running an empty kernel that is queued", 100, 100 * kMicrosecond},
    {"graph_kernel_ns", "Running an empty kernel in a graph", 50, 100 * kMicrosecond},
    {"graph_launch_ns", "Launching a graph of 200 kernels", 100, 10 * kMillisecond},
    {"round_trip_ns", "Launching a kernel and waiting for it", 500, 500 * kMicrosecond},
    {"small_copy_ns", "Issuing a small copy", 100, 200 * kMicrosecond},
    {"queued_copy_ns", "Running a queued small copy", 50, 100 * kMicrosecond},
}};
inline constexpr std::string_view kTraced = "traced_";

inline constexpr std::array<CostFigure, 4> kCostRates{{
    {"htod_bytes_per_second", "Pinned copies to the device", 100 * kMiB, 4096 * kGiB},
    {"dtoh_bytes_per_second", "Pinned copies to the host", 100 * kMiB, 4096 * kGiB},
    {"duplex_bytes_per_second", "Both at once", 100 * kMiB, 8192 * kGiB},
    {"pin_bytes_per_second", "Allocating pinned memory", 10 * kMiB, 4096 * kGiB},
}};

using Costs = Figures;

// Without the figures that are unknown or cannot be right.
Costs plausible_costs(const Costs& measured);
bool has_every_cost(const Costs& costs);

// The file that holds the costs of the process whose first file is `recorded_file`.
std::string costs_path(const std::string& recorded_file);
// Empty if the file is missing or damaged.
std::optional<Costs> read_costs(const std::string& path);
// Readers see all of it or none.
Status write_costs(const std::string& path, const Costs& costs);

}  // namespace warpsight::format
