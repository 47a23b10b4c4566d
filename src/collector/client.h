#pragma once

#include <cstddef>
#include <cstdint>

// How other libraries in the process use its one collector. Only C types cross, and each struct begins with
// its size, so that fields can be appended.
extern "C" {

struct WarpsightMeasurement {
  size_t size;
  std::uint32_t device, context;
  const char* kernel;  // as the vendor gave it
  size_t metrics;
  const char* const* names;
  const double* values;  // NaN where a metric has no value
};

struct WarpsightClient {
  size_t size;
  // WARPSIGHT_* variables as NAME=VALUE, ended by null. The environment's own take precedence.
  const char* const* options;
  int writes_recording;
  // Either may be null. They are called on the target's threads, and must not call the GPU's API.
  void (*on_measurement)(const WarpsightMeasurement* measurement);
  void (*on_notice)(const char* message);
};

// The type of the export WarpsightAttach. It starts the collector as the driver's injection would, for a
// client that lives until the process ends. Returns 0 if the collector had started already, and so cannot
// take its options.
using WarpsightAttachFunction = int(const WarpsightClient* client);
}
