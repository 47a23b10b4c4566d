#include "format/code_file.h"

#include <zstd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/file.h"
#include "base/limits.h"
#include "format/compression.h"
#include "format/whole_file.h"

namespace warpsight::format {
namespace {

namespace fs = std::filesystem;

constexpr u64 kLargestModule = 2 * kGiB;

Result<std::string> pack(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) return Error{errno_text(ENOMEM)};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) return Error{ZSTD_getErrorName(size)};
  frame.resize(size);
  return frame;
}

}  // namespace

// Without its top bit it cannot be taken for an absent value.
u64 code_id(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()) >> 1; }

std::string code_path(const std::string& recording, u64 code) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "%016" PRIx64 ".cubin.zst", code);
  return fs::path(recording) / "cubins" / name.data();
}

Status write_code(const std::string& path, std::string_view bytes) {
  const auto frame = pack(bytes);
  if (!frame) return frame.error();
  std::error_code ignored;
  fs::create_directory(fs::path(path).parent_path(), ignored);
  return write_whole_file(path, *frame);
}

Result<std::string> read_code(const std::string& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return Error{"it is missing"};
  const auto frame = read_file(path);
  if (!frame) return frame.error();
  const u64 size = ZSTD_getFrameContentSize(frame->data(), frame->size());
  std::string bytes;
  if (size <= kLargestModule && !Allowance(frame->size(), Allowance::kOwnRatio).try_spend(size))
    return Error{"it unpacks to more than " + std::to_string(Allowance::kOwnRatio) + " times its size"};
  if (size > kLargestModule || !Decompressor().decompress(*frame, size, bytes)) return Error{"it is damaged"};
  return bytes;
}

}  // namespace warpsight::format
