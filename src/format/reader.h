#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "format/column_codec.h"
#include "format/framing.h"

namespace warpsight::format {

// Where a chunk lies, and what its checked header says.
struct Chunk {
  u64 offset = 0;  // of the payload
  ChunkHeader header;

  // Empty for strings, the trailer, and types that this version does not know.
  std::optional<schema::Table> table() const;
};

struct Index {
  std::vector<Chunk> chunks;
  bool has_trailer = false;  // false while the file grows, and after a kill
  u64 missing_chunks = 0;    // known from gaps in the serial numbers
  u64 skipped_bytes = 0;     // damage between chunks, and a torn tail
};

// How far a file has been followed.
struct Position {
  u64 offset = 0;
  u64 next_serial = 0;
  u64 missing_chunks = 0;
};

// Reads one .wst file, which may still be growing. Use one Reader per thread.
class Reader {
 public:
  // Errors name the file, the cause and the way out.
  static Result<Reader> open(const std::string& path);

  const std::string& path() const { return path_; }
  const Identity& identity() const { return header_.identity; }
  Result<u64> size() const;

  // Walks the chunk headers, stepping over damage. Payloads are checked when they are read.
  Result<Index> index();
  // The next whole chunk in the first `size` bytes. With none, `position` stays before what may be half
  // written.
  Result<std::optional<Chunk>> next_chunk(Position& position, u64 size);

  // Both return false if the chunk is damaged, and then yield nothing from it.
  // `batch` is of the chunk's table; only its present columns are decoded.
  bool read_table(const Chunk& chunk, schema::Batch& batch);
  bool read_strings(const Chunk& chunk,
                    const std::function<void(schema::StringId, std::string_view)>& define);

 private:
  Reader(std::string path, File file, const FileHeader& header);
  bool is_sound(const ChunkHeader& header) const;
  bool load_payload(const Chunk& chunk);
  Result<u64> find_marker(u64 from, u64 file_size);

  std::string path_;
  File file_;
  FileHeader header_;
  std::string payload_;
  ColumnDecoder decoder_;
};

}  // namespace warpsight::format
