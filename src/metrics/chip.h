#pragma once

#include <string>
#include <vector>

namespace warpsight::metrics {

// The metrics that the vendor defines for one kind of GPU. A whole name is a base and a suffix, as in
// dram__bytes_read and .sum.per_second.
class Chip {
 public:
  struct Base {
    std::string description;
    std::string unit;  // of its plain count; empty if it has none
  };

  virtual ~Chip() = default;
  virtual const std::string& name() const = 0;
  virtual const std::vector<std::string>& bases() const = 0;  // sorted
  // These take one of `bases`.
  virtual std::vector<std::string> suffixes(const std::string& base) const = 0;
  virtual Base describe(const std::string& base) const = 0;
};

}  // namespace warpsight::metrics
