#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace warpsight::collector {

// Where one version of CPython keeps things, in bytes from the start of each struct. These hold for all
// patch releases, on 64-bit Linux.
struct PythonLayout {
  static constexpr size_t kNone = ~size_t{0};
  static constexpr size_t kType = 8, kSize = 16, kStringState = 32, kBytesData = 32;

  unsigned minor_version;
  size_t thread_id, thread_frame;
  size_t c_frame_frame;  // kNone if the thread points to its frame directly
  size_t frame_previous, frame_code, frame_instruction, frame_owner;
  size_t code_first_line, code_file, code_name, code_lines;
  size_t code_instructions;  // kNone if a frame holds its instruction's index rather than its address
  size_t ascii_data, unicode_data;
  size_t code_version;  // a number that no other code object has; kNone before 3.12
};

// The Python in this process. Nothing here takes its lock, or makes or changes an object.
struct PythonInterpreter {
  // Empty if there is none. An error if we cannot read this one.
  static std::optional<Result<PythonInterpreter>> find();

  // Of a str, in UTF-8. Empty if it is none.
  std::optional<std::string> read_text(u64 object) const;
  // `table` is a code object's bytes object of lines, and `instruction` an index.
  std::optional<u64> read_line(u64 table, int first_line, u64 instruction) const;

  PythonLayout layout;
  void* (*this_threads_state)();
  u64 code_type, text_type, bytes_type;
};

}  // namespace warpsight::collector
