#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "doctor/calibrate.h"

namespace warpsight::doctor {

// The costs that were measured earlier for one host, GPU model, driver, CUPTI and warpsight version. A cache
// that cannot be read or written acts as an empty one.
class CostCache {
 public:
  explicit CostCache(const CostSubject& subject);

  // A calibration that failed in whole or in part counts for a day, so that not every run repeats it.
  std::optional<format::Costs> find() const;
  // Unless the cache has more figures than that.
  void keep(const format::Costs& costs) const;
  // False if another process is measuring now. The claim ends with this object.
  bool claim();

 private:
  std::string folder_, path_;  // empty if the user has no home
  File claim_;
};

}  // namespace warpsight::doctor
