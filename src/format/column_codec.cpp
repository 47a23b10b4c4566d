#include "format/column_codec.h"

#include <algorithm>
#include <bit>

#include "format/bytes.h"

namespace warpsight::format {
namespace {

// What a stored value is the difference from.
enum class Predictor : u64 { base = 0, previous_row = 1, start = 2 };

u64 zigzag(u64 difference) { return (difference << 1) ^ (0 - (difference >> 63)); }
u64 unzigzag(u64 stored) { return (stored >> 1) ^ (0 - (stored & 1)); }

Predictor choose_predictor(const schema::Layout& layout, size_t column) {
  if (schema::contains(layout.rising, column)) return Predictor::previous_row;
  if (schema::contains(layout.near_start, column)) return Predictor::start;
  return Predictor::base;
}

void join_planes(std::string_view planes, size_t width, std::span<u64> values) {
  const size_t rows = values.size();
  std::fill(values.begin(), values.end(), 0);
  for (size_t plane = 0; plane < width; ++plane) {
    const auto* __restrict bytes = reinterpret_cast<const unsigned char*>(planes.data()) + plane * rows;
    u64* __restrict out = values.data();
    for (size_t r = 0; r < rows; ++r) out[r] |= u64{bytes[r]} << (8 * plane);
  }
}

bool undo_prediction(Predictor predictor, u64 base, std::span<const u64> starts, std::span<u64> values) {
  switch (predictor) {
    case Predictor::base:
      for (u64& value : values) value = base + unzigzag(value);
      return true;
    case Predictor::previous_row:
      for (u64& value : values) value = base += unzigzag(value);
      return true;
    case Predictor::start:
      if (starts.size() != values.size()) return false;
      for (size_t r = 0; r < values.size(); ++r) values[r] = starts[r] + unzigzag(values[r]);
      return true;
  }
  return false;
}

}  // namespace

void ColumnEncoder::encode(const schema::Batch& batch, std::string& payload) {
  for (size_t column = 0; column < batch.layout().columns; ++column) {
    if (!batch.column(column).empty()) encode_column(batch, column, payload);
  }
}

void ColumnEncoder::encode_column(const schema::Batch& batch, size_t column, std::string& payload) {
  const std::span<const u64> values = batch.column(column);
  const size_t rows = values.size();
  const u64 base = values.front();
  u64 varying = 0;
  for (const u64 value : values) varying |= value ^ base;
  if (varying == 0 && base == batch.layout().default_value(column)) return;

  const Predictor predictor = varying == 0 ? Predictor::base : choose_predictor(batch.layout(), column);
  size_t width = 0;
  if (varying != 0) {
    const std::span<const u64> starts = batch.column(0);
    residuals_.resize(rows);
    u64 used_bits = 0;
    for (size_t r = 0; r < rows; ++r) {
      u64 predicted = base;
      if (predictor == Predictor::start) predicted = starts[r];
      if (predictor == Predictor::previous_row && r > 0) predicted = values[r - 1];
      used_bits |= residuals_[r] = zigzag(values[r] - predicted);
    }
    width = (static_cast<size_t>(std::bit_width(used_bits)) + 7) / 8;
  }

  // Bytes of equal significance are stored together: the high ones are nearly constant and cost nothing.
  planes_.resize(width * rows);
  for (size_t plane = 0; plane < width; ++plane) {
    char* __restrict bytes = planes_.data() + plane * rows;
    const u64* __restrict residuals = residuals_.data();
    for (size_t r = 0; r < rows; ++r) bytes[r] = static_cast<char>(residuals[r] >> (8 * plane));
  }

  put_varint(payload, column);
  put_varint(payload, static_cast<u64>(predictor));
  put_varint(payload, predictor == Predictor::start ? 0 : base);
  put_varint(payload, width);
  put_sized_bytes(payload, width == 0 ? std::string_view() : compressor_.compress(planes_, rows));
}

bool ColumnDecoder::decode(std::string_view payload, size_t rows, schema::Batch& batch) {
  batch.resize(0);
  batch.resize(rows);
  ByteReader reader(payload);
  for (u64 least = 0; !reader.rest().empty();) {
    const u64 column = reader.varint();
    const auto predictor = static_cast<Predictor>(reader.varint());
    const u64 base = reader.varint();
    const u64 width = reader.varint();
    const std::string_view frame = reader.sized_bytes();
    // A column that came again and again would cost its time each time.
    if (!reader.ok() || column < least || column == schema::kAbsent) return false;
    least = column + 1;
    if (column >= batch.layout().columns || !schema::contains(batch.present(), column)) continue;

    const std::span<u64> values = batch.column(column);
    if (width == 0 && predictor == Predictor::base) {
      std::fill(values.begin(), values.end(), base);
      continue;
    }
    if (width > sizeof(u64)) return false;
    if (width > 0 && !decompressor_.decompress(frame, width * rows, planes_)) return false;
    join_planes(planes_, width, values);
    if (!undo_prediction(predictor, base, batch.column(0), values)) return false;
  }
  return true;
}

}  // namespace warpsight::format
