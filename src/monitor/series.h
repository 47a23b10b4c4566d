#pragma once

#include <functional>
#include <map>

#include "monitor/families.h"
#include "monitor/label.h"

namespace warpsight::monitor {

// Tells the user something. It may be called from any thread.
using Say = std::function<void(const std::string&)>;

struct Place {
  Label job, host, rank, device;

  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): the compiler's own 0
};

struct Series {
  Metric metric;
  bool estimated = false;  // scaled up from --duty windows
  Place place;
  std::array<Label, 3> labels;  // as the family names them

  auto operator<=>(const Series&) const = default;  // NOLINT(modernize-use-nullptr): the compiler's own 0

  // Calls visit(name, value) for those that are not empty.
  template <class Visit>
  void for_each_label(Visit visit) const {
    const auto offer = [&](std::string_view name, const Label& label) {
      if (!label.empty()) visit(name, label.text());
    };
    offer("job", place.job);
    offer("host", place.host);
    offer("rank", place.rank);
    offer("device", place.device);
    for (size_t i = 0; i < labels.size(); ++i) offer(family_of(metric).labels[i], labels[i]);
  }
};

// Times are in nanoseconds.
using Readings = std::map<Series, double>;

inline double exported_value(const Series& series, double value) {
  return family_of(series.metric).is(Family::kTime) ? value / 1e9 : value;
}

}  // namespace warpsight::monitor
