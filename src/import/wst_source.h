#pragma once

#include <string>
#include <vector>

#include "format/reader.h"
#include "model/source.h"

namespace warpsight::import {

// One process of a recording. String ids hold within a file, so the file's number is added in their top bits.
class WstSource : public model::Source {
 public:
  struct StringChunk {
    format::Chunk chunk;
    u64 first_id = schema::kAbsent, last_id = 0;
  };
  struct Part {
    std::string path;
    format::Identity identity;
    std::vector<StringChunk> strings;  // read on demand: a program may make up millions of names
  };
  struct Place {
    size_t part = 0;
    format::Chunk chunk;
  };

  std::unique_ptr<model::BlockReader> open_as_recorded() const override;
  static schema::StringId qualify(schema::StringId id, size_t part);

  std::vector<Part> parts;
  std::vector<Place> places;  // by block; one more block, if there is one, holds the long ranges
  std::vector<schema::Range> long_ranges;
};

}  // namespace warpsight::import
