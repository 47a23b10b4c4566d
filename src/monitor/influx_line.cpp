#include <fmt/format.h>

#include <cctype>

#include "monitor/protocols.h"

namespace warpsight::monitor {
namespace {

bool is_delimiter(char c) { return c == ',' || c == '=' || c == ' '; }
bool is_hex(char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0; }

// A tag cannot hold a newline, nor a backslash that could pass for an escape. Those are written as in a URL,
// and so is a percent sign that could pass for one of them.
bool needs_percent(std::string_view rest) {
  if (rest[0] == '%') return rest.size() > 2 && is_hex(rest[1]) && is_hex(rest[2]);
  if (rest[0] == '\\') return rest.size() == 1 || is_delimiter(rest[1]) || rest[1] == '\\' || rest[1] == '"';
  return static_cast<unsigned char>(rest[0]) < ' ';
}

}  // namespace

std::string influx_line(const Series& series, double value, Nanoseconds time) {
  std::string line = family_of(series.metric).full_name(series.estimated);
  series.for_each_label([&](std::string_view name, std::string_view text) {
    line.append(",").append(name).append("=");
    for (; !text.empty(); text.remove_prefix(1)) {
      if (needs_percent(text)) {
        line += fmt::format("%{:02X}", static_cast<unsigned char>(text[0]));
      } else {
        line.append(is_delimiter(text[0]) ? "\\" : "").push_back(text[0]);
      }
    }
  });
  return line + fmt::format(" value={} {}\n", exported_value(series, value), time);
}

}  // namespace warpsight::monitor
