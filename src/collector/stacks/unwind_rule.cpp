#include "collector/stacks/unwind_rule.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "collector/stacks/guarded_read.h"

// The formats are those of DWARF's "Call Frame Information" and the Linux Standard Base's "Exception Frames".
namespace warpsight::collector {
namespace {

using i64 = std::int64_t;
using Cfa = UnwindRule::Cfa;
using Saved = UnwindRule::Saved;

#if defined(__aarch64__)
constexpr u64 kSp = 31, kFp = 29;
#else
constexpr u64 kSp = 7, kFp = 6;
#endif

// Reads past the end give 0.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  u64 fixed(size_t size) {
    u64 value = 0;
    take(size).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  u64 number() { return leb128(false); }
  i64 signed_number() { return static_cast<i64>(leb128(true)); }
  std::string_view block() { return take(number()); }
  std::string_view text() { return take(rest_.find('\0') + 1); }
  std::string_view rest() const { return rest_; }
  // The value of an encoded pointer, without its base.
  u64 pointer(u64 encoding) {
    const u64 form = encoding & 7;
    return form == 1 ? number() : fixed(form == 2 ? 2 : form == 3 ? 4 : 8);
  }

 private:
  u64 leb128(bool is_signed) {
    u64 value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; (byte & 0x80) != 0 && shift < 64; shift += 7) value |= ((byte = fixed(1)) & 0x7f) << shift;
    return is_signed && (byte & 0x40) != 0 && shift < 64 ? value | (~u64{0} << shift) : value;
  }

  std::string_view rest_;
};

struct IndexEntry {
  std::int32_t function, description;  // from the start of the index
};

// The last entry whose function begins at or before the instruction.
std::optional<IndexEntry> search_index(u64 index, u64 instruction) {
  struct Header {
    std::uint8_t version, pointer_encoding, count_encoding, entry_encoding;
    std::uint32_t frames, count;
  };
  const auto header = read_guarded<Header>(index);
  if (!header || header->version != 1 || (header->pointer_encoding & 7) != 3 ||
      header->count_encoding != 0x03 || header->entry_encoding != 0x3b) {
    return std::nullopt;
  }
  const auto precedes = [&](IndexEntry entry) {
    return entry.function <= static_cast<i64>(instruction - index);
  };
  const auto address_of = [&](u64 position) {
    return index + sizeof(Header) + position * sizeof(IndexEntry);
  };
  std::vector<IndexEntry> last(kPageSize / sizeof(IndexEntry));
  u64 low = 0, high = header->count;
  while (high - low > last.size()) {
    const u64 middle = (low + high) / 2;
    const auto entry = read_guarded<IndexEntry>(address_of(middle));
    if (!entry) return std::nullopt;
    (precedes(*entry) ? low : high) = middle;
  }
  const std::span bytes(reinterpret_cast<char*>(last.data()), (high - low) * sizeof(IndexEntry));
  last.resize(read_guarded(address_of(low), bytes) / sizeof(IndexEntry));
  const auto after = std::partition_point(last.begin(), last.end(), precedes);
  return after == last.begin() ? std::nullopt : std::optional(after[-1]);
}

// A CIE or an FDE, without its length. Empty if it cannot be read.
std::string read_record(u64 address) {
  const auto size = read_guarded<std::uint32_t>(address);
  std::string record(size && *size <= kLongestGuardedRead ? *size : 0, '\0');
  return read_guarded(address + 4, record) == record.size() ? record : std::string();
}

// What the functions of one CIE share.
struct Common {
  u64 code_factor = 1;
  i64 data_factor = 1;
  u64 return_register = 0;
  u64 pointer_encoding = 0;
  std::string_view instructions;
};

std::optional<Common> parse_common(std::string_view record) {
  Cursor cursor(record);
  cursor.take(4);
  const u64 version = cursor.fixed(1);
  const std::string_view augmentation = cursor.text();
  if ((version != 1 && version != 3) || !augmentation.starts_with('z')) return std::nullopt;
  Common common{cursor.number(), cursor.signed_number(), version == 1 ? cursor.fixed(1) : cursor.number()};
  Cursor data(cursor.block());
  for (const char letter : augmentation) {
    if (letter == 'R') common.pointer_encoding = data.fixed(1);
    if (letter == 'L') data.take(1);
    if (letter == 'P') data.pointer(data.fixed(1));
    if (letter == 'S') return std::nullopt;  // a signal's frame
  }
  common.instructions = cursor.rest();
  return common;
}

// Runs call frame instructions up to one address.
class Machine {
 public:
  Machine(const Common& common, u64 function, u64 instruction)
      : common_(common), location_(function), instruction_(instruction) {}

  UnwindRule run(std::string_view instructions) {
    if (!follow(common_.instructions)) return {};
    initial_ = rule_;
    return follow(instructions) ? rule_ : UnwindRule{};
  }

 private:
  bool follow(std::string_view instructions) {
    for (Cursor cursor(instructions); !cursor.done() && location_ <= instruction_;) {
      const u64 code = cursor.fixed(1), low = code & 0x3f;
      if (code >> 6 == 1) location_ += low * common_.code_factor;
      if (code >> 6 == 2) save(low, Saved::at_cfa, scaled(cursor.number()));
      if (code >> 6 == 3) restore(low);
      if (code >> 6 == 0 && !follow_extended(code, cursor)) return false;
    }
    return true;
  }

  bool follow_extended(u64 code, Cursor& cursor) {
    constexpr u64 kWithRegister = 1U << 0x05 | 1U << 0x06 | 1U << 0x07 | 1U << 0x08 | 1U << 0x09 |
                                  1U << 0x0c | 1U << 0x0d | 1U << 0x10 | 1U << 0x11 | 1U << 0x12 | 1U << 0x16;
    const u64 column = ((kWithRegister >> code) & 1) != 0 ? cursor.number() : 0;
    // clang-format off
    switch (code) {
      case 0x00: case 0x2d: break;  // nop; negate_ra_state
      case 0x02: case 0x03: case 0x04: location_ += cursor.fixed(1U << (code - 2)) * common_.code_factor; break;
      case 0x05: save(column, Saved::at_cfa, scaled(cursor.number())); break;
      case 0x06: restore(column); break;
      case 0x07: save(column, Saved::lost); break;
      case 0x08: save(column, Saved::unchanged); break;
      case 0x09: save(column, cursor.number() == column ? Saved::unchanged : Saved::lost); break;
      case 0x0a: remembered_.push_back(rule_); break;
      case 0x0b: return recall();
      case 0x0c: base_cfa_on(column); rule_.cfa_offset = static_cast<i64>(cursor.number()); break;
      case 0x0d: base_cfa_on(column); break;
      case 0x0e: rule_.cfa_offset = static_cast<i64>(cursor.number()); break;
      case 0x0f: compute_cfa(Cursor(cursor.block())); break;
      case 0x10: compute_place(column, Cursor(cursor.block())); break;
      case 0x11: save(column, Saved::at_cfa, scaled(cursor.signed_number())); break;
      case 0x12: base_cfa_on(column); rule_.cfa_offset = scaled(cursor.signed_number()); break;
      case 0x13: rule_.cfa_offset = scaled(cursor.signed_number()); break;
      case 0x16: cursor.block(); save(column, Saved::lost); break;
      case 0x2e: cursor.number(); break;  // GNU_args_size
      default: return false;
    }
    // clang-format on
    return true;
  }

  template <class Number>
  i64 scaled(Number value) const {
    return static_cast<i64>(static_cast<u64>(value) * static_cast<u64>(common_.data_factor));
  }

  void save(u64 column, Saved saved, i64 offset = 0) {
    if (column == kFp) rule_.fp = {saved, offset};
    if (column == common_.return_register) rule_.return_address = {saved, offset};
    if (saved == Saved::at_cfa) rule_.lowest_save = std::min(rule_.lowest_save, offset);
  }

  void restore(u64 column) {
    if (column == kFp) rule_.fp = initial_.fp;
    if (column == common_.return_register) rule_.return_address = initial_.return_address;
  }

  bool recall() {
    if (remembered_.empty()) return false;
    rule_ = remembered_.back();
    remembered_.pop_back();
    return true;
  }

  void base_cfa_on(u64 column) {
    rule_.cfa = column == kSp ? Cfa::from_sp : column == kFp ? Cfa::from_fp : Cfa::unknown;
    if (column == kFp) rule_.fp_set_at = location_;
  }

  // Of expressions, only the two that GCC uses in a function that realigns its stack.
  static constexpr u64 kFpPlus = 0x70 + kFp, kDereference = 0x06;

  void compute_cfa(Cursor expression) {
    const bool from_fp = expression.fixed(1) == kFpPlus;
    rule_.cfa_offset = expression.signed_number();
    const bool known = from_fp && expression.fixed(1) == kDereference && expression.done();
    rule_.cfa = known ? Cfa::stored_at_fp : Cfa::unknown;
  }

  void compute_place(u64 column, Cursor expression) {
    const bool from_fp = expression.fixed(1) == kFpPlus;
    const i64 offset = expression.signed_number();
    save(column, from_fp && expression.done() ? Saved::at_fp : Saved::lost, offset);
  }

  const Common& common_;
  u64 location_;
  const u64 instruction_;
  UnwindRule rule_, initial_;
  std::vector<UnwindRule> remembered_;
};

}  // namespace

UnwindRule find_unwind_rule(u64 unwind_index, u64 instruction) {
  const auto entry = search_index(unwind_index, instruction);
  if (!entry) return {};
  const u64 function = unwind_index + static_cast<u64>(i64{entry->function});
  const u64 address = unwind_index + static_cast<u64>(i64{entry->description});
  const std::string description = read_record(address);
  Cursor cursor(description);
  const std::string common_record = read_record(address + 4 - cursor.fixed(4));
  const auto common = parse_common(common_record);
  if (description.empty() || !common) return {};

  cursor.pointer(common->pointer_encoding);
  if (instruction - function >= cursor.pointer(common->pointer_encoding)) return {};
  cursor.block();
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the rule is a copy, and holds only numbers
  return Machine(*common, function, instruction).run(cursor.rest());
}

}  // namespace warpsight::collector
