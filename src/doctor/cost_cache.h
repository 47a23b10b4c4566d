#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "doctor/calibrate.h"

namespace warpsight::doctor {

// A file of the user's cache, for this driver release and warpsight version. A cache that cannot be read or
// written acts as an empty one.
class CacheEntry {
 public:
  // False if another process is measuring now. The claim ends with this object.
  bool claim();
  // Whether it was written within a day. That long a failure counts, so that not every run repeats it.
  bool is_recent() const;

 protected:
  CacheEntry(const std::string& subject, const std::string& versions, std::string_view kind);

  const std::string& path() const { return path_; }
  bool make_folder() const;

 private:
  std::string folder_, path_;  // empty if the user has no home
  File claim_;
};

// The costs that were measured earlier for one host, GPU model and CUPTI.
class CostCache : public CacheEntry {
 public:
  explicit CostCache(const CostSubject& subject);

  // A calibration that failed in whole or in part counts while it is recent.
  std::optional<format::Costs> find() const;
  // Unless the cache has more figures than that.
  void keep(const format::Costs& costs) const;
};

}  // namespace warpsight::doctor
