#pragma once

#include <optional>
#include <set>

#include "monitor/series.h"

namespace warpsight::monitor {

// Which kernels of a job get series of their own. A choice is for good, or counters would go down. So `top`
// places go to the heaviest of the first comers, and as many are held back for heavy kernels that come later.
class KernelChoice {
 public:
  explicit KernelChoice(size_t top) : top_(top) {}

  void weigh(const Label& kernel, double nanoseconds);
  // Returns a kernel that deserves a place and finds none, the first time that happens.
  std::optional<Label> choose();
  bool has(const Label& kernel) const { return chosen_.contains(kernel); }

 private:
  size_t top_;
  std::map<Label, double> weights_;
  std::set<Label> chosen_;
  double total_ = 0;
  bool has_changed_ = false, has_refused_ = false;
};

}  // namespace warpsight::monitor
