#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/draft_file.h"

struct isal_zstream;

namespace warpsight::exporting {

// Gathers bytes and writes them in large pieces, gzipped if asked. After a failure it drops them.
class Output {
 public:
  Output(const DraftFile& file, bool gzip);
  ~Output();

  // Append to it, and call pass_on after each whole record.
  std::string& bytes() { return bytes_; }
  void pass_on() {
    if (bytes_.size() >= kPiece) write(false);
  }
  bool has_failed() const { return !status_; }
  // Returns the number of bytes, before compression.
  Result<u64> finish();

 private:
  static constexpr size_t kPiece = 256 * kKiB;

  void write(bool is_last);
  void compress(bool is_last);

  const DraftFile& file_;
  std::string bytes_;
  u64 total_ = 0;
  Status status_;
  std::unique_ptr<isal_zstream> deflater_;
  std::vector<std::uint8_t> workspace_, packed_;
};

}  // namespace warpsight::exporting
