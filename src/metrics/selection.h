#pragma once

#include "metrics/catalogue.h"
#include "metrics/chip.h"

namespace warpsight::metrics {

struct Metric {
  std::string name, group, unit, description;  // the vendor's own have no group
  Formula formula;
};

// What a list of names, patterns and groups means on one chip.
struct Selection {
  std::vector<Metric> metrics;
  std::vector<std::string> notes;     // how names were completed
  std::vector<std::string> problems;  // one for each word that means nothing there

  // The vendor's metrics to collect, each once.
  std::vector<std::string> operands() const;
  // From the values of `operands`, a value for each metric. NaN stands for none.
  std::vector<double> evaluate(const std::vector<std::string>& operands,
                               std::span<const double> values) const;
};

// The words of a list, in lower case. Commas, spaces and semicolons separate them.
std::vector<std::string> split_list(std::string_view list);
// Whether the catalogue alone shows that the word is no mistake, and mixes with any other such word.
bool is_sure(const std::string& word);

Selection select(std::string_view list, const Chip& chip);

}  // namespace warpsight::metrics
