#pragma once

#include "base/units.h"
#include "monitor/series.h"

namespace warpsight::monitor {

// Prometheus's text format, version 0.0.4.
std::string prometheus_text(const Readings& readings);

// One line of InfluxDB's line protocol, with its newline. `time` is since the Unix epoch.
std::string influx_line(const Series& series, double value, Nanoseconds time);

}  // namespace warpsight::monitor
