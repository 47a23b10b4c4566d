#pragma once

#include <string>
#include <vector>

#include "base/file.h"

// How collectors reach the launcher. It is a file in the launcher's memory, so it works when the disk is
// full, never blocks the target, and needs no socket.
namespace warpsight::handoff {

enum class News : char {
  tracing = 'T',         // GPU tracing has begun in a process; the text is its pid
  not_tracing = 'N',     // it could not; the text says why
  cannot_write = 'D',    // the recording could not be written; the text says why
  warning = 'A',         // the user should know the text at once
  finished_whole = 'F',  // a process that was tracing has completed its file, and lost nothing
  capturing = 'C',       // more has been captured since the last window_ended
  window_ended = 'W',    // a capture window has ended, and all its work is on disk
  left_out = 'L',        // --ranks does not name a process's rank; the text is its job's size, if known
  taken_over = 'R',      // another `record` has started below this one
};

struct Letter {
  News news;
  std::string text;
};

class Mailbox {
 public:
  Mailbox();
  // Empty if the system gave no mailbox.
  const std::string& address() const { return address_; }
  // The letters that came since the last call.
  std::vector<Letter> collect();

 private:
  File file_;
  std::string address_;
  u64 read_bytes_ = 0;
};

// False if that launcher is gone or out of reach.
bool post(const std::string& address, const Letter& letter);

}  // namespace warpsight::handoff
