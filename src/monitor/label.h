#pragma once

#include <compare>
#include <memory>
#include <string>
#include <string_view>

namespace warpsight::monitor {

// A label's value: valid UTF-8 of bounded length. Equal texts share their memory, since a thousand ranks
// have the same long kernel names. An empty one is left out of the output.
class Label {
 public:
  Label() = default;
  explicit Label(std::string_view text);

  std::string_view text() const { return text_ ? std::string_view(*text_) : std::string_view(); }
  bool empty() const { return !text_; }
  bool operator==(const Label& other) const { return text_ == other.text_; }
  std::strong_ordering operator<=>(const Label& other) const {
    return *this == other ? std::strong_ordering::equal : text() <=> other.text();
  }

 private:
  std::shared_ptr<const std::string> text_;
};

// Stands for all that got no series of its own.
inline constexpr std::string_view kOther = "other";

}  // namespace warpsight::monitor
