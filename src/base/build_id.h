#pragma once

#include <string>
#include <string_view>

// What tells one build of a binary from another. It is fit to be part of a file's name.
namespace warpsight {

// In hexadecimal, from the content of an ELF note segment. Empty if that holds none.
std::string build_id_in_notes(std::string_view notes);
// For a file that was linked without one: its size and time of change. Empty if there is no such file.
std::string build_id_from_status(const std::string& path);

}  // namespace warpsight
