#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpsight::monitor {

struct Address {
  std::string host;  // without the brackets of IPv6; empty if none was given
  std::optional<int> port;

  std::string text() const;
};

// Reads HOST, HOST:PORT, :PORT and [IPV6]:PORT.
std::optional<Address> parse_address(std::string_view text);

}  // namespace warpsight::monitor
