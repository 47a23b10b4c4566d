#pragma once

#include <string>
#include <string_view>

// Each question is put in a process of its own, so that a library that crashes or hangs costs only its own
// answers. None changes a setting, and only ask_costs creates a context or launches work.
namespace warpsight::probe {

void ask_driver();
void ask_nvml();
void ask_cupti();
// What a list of metrics means on that chip or, if it is empty, on this machine's.
void ask_metrics(std::string_view list, std::string chip);
// Times launches and copies on that GPU. Tracing does not slow large copies, so a traced run leaves them out.
void ask_costs(std::string_view uuid, bool traced);

}  // namespace warpsight::probe
