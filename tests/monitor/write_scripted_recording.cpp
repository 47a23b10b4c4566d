// Writes a .wst file to stdout from the rows on stdin. Its arguments are the process's and the file's number.

#include <iostream>

#include "support/recording.h"

namespace {

using warpsight::u64;
using warpsight::testing::Recording;
namespace schema = warpsight::schema;

u64 number() {
  u64 value = 0;
  std::cin >> value;
  return value;
}

// It comes as x and hexadecimal digits.
std::string text() {
  std::string digits, bytes;
  std::cin >> digits;
  for (size_t i = 1; i < digits.size(); i += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(i, 2), nullptr, 16));
  return bytes;
}

u64 instant() { return Recording::kEpoch + number(); }

void add_row(const std::string& kind, Recording& recording) {
  if (kind == "kernel") {
    const std::string name = text();
    const u64 start = number(), end = number();
    recording.kernel(name, start, end);
  } else if (kind == "copy") {
    recording.add(schema::Copy{instant(), instant(), 0, 1, 8, 1, number(), schema::Direction{number()}});
  } else if (kind == "sync") {
    recording.add(schema::Sync{instant(), instant(), 1, 7, 1, schema::SyncKind{number()}});
  } else if (kind == "property") {
    recording.add(schema::Property{recording.text(text()), recording.text(text())});
  } else if (kind == "window") {
    recording.add(schema::Window{instant(), instant()});
  } else if (kind == "loss") {
    recording.add(
        schema::Notice{instant(), schema::Severity::loss, recording.text("code"), recording.text(text())});
  } else if (kind == "string") {
    recording.text(text());
    recording.flush();
  } else if (kind == "checkpoint") {
    const u64 until = instant();
    recording.add(schema::Checkpoint{until, until, number()});
    recording.flush();
  } else {
    std::abort();
  }
}

}  // namespace

int main(int, char** argv) {
  std::ios::sync_with_stdio(false);
  Recording recording(static_cast<std::uint8_t>(std::stoi(argv[1])), std::stoi(argv[2]));
  for (std::string kind; std::cin >> kind;) add_row(kind, recording);
  std::cout << recording.finish();
}
