#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsight::fuzz {

// Writes a recording with sound checksums, and returns its folder. The script's lines are:
//   file PROCESS SEQUENCE CREATED  begins a file
//   text ID TEXT                   defines a string
//   TABLE VALUE...                 adds a row to the table of that number
//   flush                          ends the chunks
//   chunk TYPE ROWS WORD...        adds a chunk. Numbers are varints. From "(" or "<" to ")" they are the
//                                  bytes of a zstd frame, which with "(" has its size in front
//   header OFFSET NUMBER           overwrites 32 bits of the last chunk's header
//   cut SIZE, poke OFFSET BYTE     damage the file
//   costs TEXT, peaks TEXT         add a line to the file of that kind
//   symbols BUILD_ID FIELD...      adds to that build's symbols
std::string write_recording(std::string_view script);

// Scripts of the first rows of every `stride`th recording in examples/.
std::vector<std::string> example_scripts(size_t stride);

}  // namespace warpsight::fuzz
