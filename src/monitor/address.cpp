#include "monitor/address.h"

#include <cctype>

#include "base/strings.h"

namespace warpsight::monitor {

std::string Address::text() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") +
         (port ? ":" + std::to_string(*port) : "");
}

std::optional<Address> parse_address(std::string_view text) {
  Address address;
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    const auto port = parse_count(text.substr(colon + 1));
    if (!port || *port > 65535) return std::nullopt;
    address.port = static_cast<int>(*port);
    text = text.substr(0, colon);
  }
  const bool is_bracketed = text.size() > 2 && text.starts_with('[') && text.ends_with(']');
  address.host = is_bracketed ? text.substr(1, text.size() - 2) : text;
  const bool is_sound = std::all_of(address.host.begin(), address.host.end(), [&](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || (is_bracketed && c == ':');
  });
  return is_sound ? std::optional(address) : std::nullopt;
}

}  // namespace warpsight::monitor
