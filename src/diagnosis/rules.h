#pragma once

#include <array>

#include "diagnosis/rule.h"

namespace warpsight::diagnosis {

Suspects find_cold_start(const Case& run);
Suspects find_um_thrashing(const Case& run);
Suspects find_um_faults(const Case& run);
Suspects find_small_copies(const Case& run);
Suspects find_pageable_copy(const Case& run);
Suspects find_implicit_sync(const Case& run);
Suspects find_blocking_sync(const Case& run);
Suspects find_default_stream(const Case& run);
Suspects find_no_overlap(const Case& run);
Suspects find_launch_bound(const Case& run);
Suspects find_small_grid(const Case& run);
Suspects find_host_bound(const Case& run);

struct Rule {
  std::string_view name;
  Suspects (*find)(const Case&);
  bool sites_add_up = false;  // one change of habit mends them all, so they may be one finding
};

// From the most specific to the most general. Where two win the same time, the earlier is the cause.
inline constexpr auto kRules = std::to_array<Rule>({
    {"cold-start", find_cold_start},
    {"um-thrashing", find_um_thrashing},
    {"um-faults", find_um_faults},
    {"small-copies", find_small_copies, true},
    {"pageable-copy", find_pageable_copy, true},
    {"implicit-sync", find_implicit_sync, true},
    {"blocking-sync", find_blocking_sync, true},
    {"default-stream", find_default_stream},
    {"no-overlap", find_no_overlap},
    {"launch-bound", find_launch_bound},
    {"small-grid", find_small_grid},
    {"host-bound", find_host_bound},
});

}  // namespace warpsight::diagnosis
