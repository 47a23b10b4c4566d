#pragma once

#include <string>
#include <string_view>

namespace warpsight::fuzz {

// Writes an SQLite file, and returns its path. The script's lines are:
//   table NAME COLUMN...        begins a table. "COLUMN=TYPE" declares a type, with + for a space
//   CELL...                     adds a row: numbers, - for NULL, x and hexadecimal bytes, or such text
//   cut SIZE, poke OFFSET BYTE  damage the file
std::string write_database(std::string_view script);

}  // namespace warpsight::fuzz
