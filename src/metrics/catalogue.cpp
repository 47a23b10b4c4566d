#include "metrics/catalogue.h"

#include <algorithm>

#include "base/matching.h"
#include "base/strings.h"

namespace warpsight::metrics {
namespace {

constexpr std::string_view kText =
#include "catalogue.inc"
    ;

// The tests check every line, so a bad one is only left out here.
std::vector<Entry> read_catalogue() {
  std::vector<Entry> entries;
  for (const std::string& line : split(kText, "\n")) {
    const std::vector<std::string> cells = split(line, "\t");
    if (line.starts_with('#') || cells.size() < 4) continue;
    Entry& entry = entries.emplace_back(Entry{cells[0], cells[1], cells[2], cells[3]});
    for (size_t i = 4; i < cells.size(); ++i) {
      if (auto formula = Formula::parse(cells[i])) entry.formulas.push_back(std::move(*formula));
    }
  }
  return entries;
}

}  // namespace

const std::vector<Entry>& catalogue() {
  // Never destroyed: the collector may use it while the target exits.
  static const auto* const entries = new std::vector<Entry>(read_catalogue());
  return *entries;
}

const Entry* find_entry(std::string_view name) {
  const auto found = std::find_if(catalogue().begin(), catalogue().end(),
                                  [&](const Entry& entry) { return entry.name == name; });
  return found == catalogue().end() ? nullptr : &*found;
}

bool is_in_group(const Entry& entry, std::string_view group) {
  // The links count for the whole device, and cannot be read together with a kernel's counters.
  if (group == "all") return entry.group != "link" && entry.group != "event";
  if (!contains(entry.group, group)) return false;
  const std::vector<std::string> groups = split(entry.group, ",");
  return std::find(groups.begin(), groups.end(), group) != groups.end();
}

bool is_group(std::string_view name) {
  return std::any_of(catalogue().begin(), catalogue().end(),
                     [&](const Entry& entry) { return is_in_group(entry, name); });
}

}  // namespace warpsight::metrics
