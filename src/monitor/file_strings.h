#pragma once

#include <set>

#include "format/reader.h"

namespace warpsight::monitor {

// Finds the strings of one file. It keeps where they lie and not what they say, since a program that numbers
// its ranges defines strings without end.
class FileStrings {
 public:
  using Found = std::function<void(schema::StringId, std::string_view)>;

  // False if the chunk is damaged.
  bool note(format::Reader& reader, const format::Chunk& chunk);
  void find(format::Reader& reader, std::set<schema::StringId> ids, const Found& found) const;

 private:
  // A part of the file, and the bounds of the ids that it defines.
  struct Stretch {
    u64 begin, end;
    schema::StringId least = schema::StringId::absent, greatest{};
  };

  std::vector<Stretch> stretches_;
};

}  // namespace warpsight::monitor
