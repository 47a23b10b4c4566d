#include "export/output.h"

#include <isa-l/igzip_lib.h>

namespace warpsight::exporting {

Output::Output(const DraftFile& file, bool gzip) : file_(file) {
  if (!gzip) return;
  workspace_.resize(ISAL_DEF_LVL2_DEFAULT);
  packed_.resize(kPiece);
  deflater_ = std::make_unique<isal_zstream>();
  isal_deflate_init(deflater_.get());
  deflater_->gzip_flag = IGZIP_GZIP;
  deflater_->level = 2;
  deflater_->level_buf = workspace_.data();
  deflater_->level_buf_size = static_cast<std::uint32_t>(workspace_.size());
}

Output::~Output() = default;

Result<u64> Output::finish() {
  write(true);
  return status_ ? Result<u64>(total_) : status_.error();
}

void Output::write(bool is_last) {
  total_ += bytes_.size();
  if (deflater_) {
    compress(is_last);
  } else if (status_) {
    status_ = file_.write(bytes_);
  }
  bytes_.clear();
}

void Output::compress(bool is_last) {
  isal_zstream& stream = *deflater_;
  stream.next_in = reinterpret_cast<std::uint8_t*>(bytes_.data());
  stream.avail_in = static_cast<std::uint32_t>(bytes_.size());
  stream.end_of_stream = is_last ? 1 : 0;
  while (status_ && (is_last ? stream.internal_state.state != ZSTATE_END : stream.avail_in > 0)) {
    stream.next_out = packed_.data();
    stream.avail_out = static_cast<std::uint32_t>(packed_.size());
    if (isal_deflate(&stream) != COMP_OK) {
      status_ = file_.failure("compression failed");
    } else {
      status_ =
          file_.write({reinterpret_cast<const char*>(packed_.data()), packed_.size() - stream.avail_out});
    }
  }
}

}  // namespace warpsight::exporting
