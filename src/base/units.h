#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace warpsight {

using u64 = std::uint64_t;
using Nanoseconds = u64;

inline constexpr Nanoseconds kMicrosecond = 1000;
inline constexpr Nanoseconds kMillisecond = 1000 * kMicrosecond;
inline constexpr Nanoseconds kSecond = 1000 * kMillisecond;

inline constexpr u64 kKiB = 1024;
inline constexpr u64 kMiB = 1024 * kKiB;
inline constexpr u64 kGiB = 1024 * kMiB;

// Reads "1.5s", "200ms", "30us", "7ns", "2m" or "1h" exactly. A bare number is in seconds.
Result<Nanoseconds> parse_duration(std::string_view text);

// Reads "500MB", "1.5GiB" or "64M". A lone letter counts in powers of two, and a bare number is in bytes.
Result<u64> parse_size(std::string_view text);

}  // namespace warpsight
