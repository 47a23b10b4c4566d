#pragma once

#include <cstdint>
#include <string_view>

namespace warpsight::collector {

// Each has its own budget for stacks, so that a flood of one leaves the others theirs.
enum class CallKind : std::uint8_t { launch, copy, wait, memory, other };
inline constexpr size_t kCallKinds = 5;

// From the function's name. Loading a module and making a context count as `memory`.
CallKind kind_of_call(std::string_view name);

}  // namespace warpsight::collector
