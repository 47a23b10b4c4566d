#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

// How recordings are named when the user names none, and how files that roll are.
namespace warpsight::format {

std::string numbered_recording(u64 number);
// 0 if that is not the name of a numbered recording.
u64 recording_number(std::string_view name);
// 0 if the folder holds no numbered recording.
u64 highest_recording_number(const std::string& folder);

// Of a file that was written under --max-size: "PROCESS.000012.wst".
struct RolledName {
  std::string process;
  u64 sequence = 0;

  std::string text() const;
};
std::optional<RolledName> parse_rolled_name(std::string_view name);

}  // namespace warpsight::format
