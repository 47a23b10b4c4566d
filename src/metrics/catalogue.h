#pragma once

#include <optional>

#include "metrics/formula.h"

// nvprof's metrics and events, and warpsight's own, in terms of the vendor's. The data is in catalogue.tsv.
namespace warpsight::metrics {

// The catalogue's units. The vendor's own metrics have others too.
namespace unit {
inline constexpr std::string_view kCount = "count", kBytes = "bytes", kRate = "bytes/s", kRatio = "ratio";
inline constexpr std::string_view kPercent = "%";
inline constexpr std::string_view kLevel = "level";  // tenths of the peak, rounded up: 0 to 10
}  // namespace unit

struct Entry {
  std::string name, group, unit, description;
  // The first whose operands a chip has is used. None: nvprof had it, and today's GPUs cannot count it.
  std::vector<Formula> formulas;
};

const std::vector<Entry>& catalogue();
// Null if there is none. Names are in lower case.
const Entry* find_entry(std::string_view name);
// Whether a list may name it, as "memory" or "all".
bool is_group(std::string_view name);
bool is_in_group(const Entry& entry, std::string_view group);

}  // namespace warpsight::metrics
