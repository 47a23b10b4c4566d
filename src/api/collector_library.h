#pragma once

#include <string>

#include "collector/clients/function_table.h"

namespace warpsight::api {

struct CollectorLibrary {
  // Null if there is none, and then the next two say why.
  const WarpsightFunctions* functions = nullptr;
  warpsight_result problem = WARPSIGHT_SUCCESS;
  std::string message;
  bool is_injected = false;
};

// Loads the collector for this process's GPU: the one that the process holds, the one that the driver would
// inject, or the one beside this library. It does not initialise the GPU.
CollectorLibrary load_collector();

}  // namespace warpsight::api
