#pragma once

#include <optional>
#include <string>

#include "model/job.h"

namespace warpsight::fuzz {

// Empty if the input is refused.
std::optional<model::Job> open_job(const std::string& input);

// Reads every row, text and stack, and checks what the model promises of them. Returns the number of rows.
u64 read_job(const model::Job& job);

}  // namespace warpsight::fuzz
