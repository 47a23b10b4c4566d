#pragma once

#include "model/source.h"

// A program may be run again to read counters or to sample its code, which distorts its times. Such a process
// is a companion of the plain run: its counters and samples are read, and its events count nowhere.
namespace warpsight::model {

// Without a plain run, a run with --metrics stands in for it.
void mark_companions(const std::vector<std::unique_ptr<Source>>& sources, Quality& quality);

bool is_companion(const Process& process);

}  // namespace warpsight::model
