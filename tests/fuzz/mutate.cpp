#include "mutate.h"

#include <array>
#include <string_view>

#include "base/strings.h"

namespace warpsight::fuzz {
namespace {

constexpr std::string_view kBetweenWords = " \n,:[]{}\"", kDigits = "0123456789";

struct Stretch {
  size_t begin, size;
};

// What surrounds `at`, up to the separators.
Stretch around(std::string_view text, size_t at, std::string_view separators) {
  const size_t begin = text.substr(0, at).find_last_of(separators) + 1;
  return {begin, std::min(text.find_first_of(separators, at), text.size()) - begin};
}

u64 other_number(u64 number, std::mt19937_64& random) {
  const u64 power = u64{1} << random() % 64;
  const u64 edge = u64{1} << std::array{31, 32, 62, 63}[random() % 4];
  const std::array<u64, 9> choices{0,         random() % 16,  ~u64{0} - random() % 2, edge - random() % 2,
                                   power,     number + power, number - power,         number + 1,
                                   number - 1};
  return choices[random() % choices.size()];
}

void change_number(std::string& text, size_t at, std::mt19937_64& random) {
  const size_t begin = text.find_first_of(kDigits, around(text, at, kBetweenWords).begin);
  if (begin == std::string::npos) return;
  const size_t size = std::min(text.find_first_not_of(kDigits, begin), text.size()) - begin;
  const u64 number = parse_count(text.substr(begin, size)).value_or(0);
  text.replace(begin, size, std::to_string(other_number(number, random)));
}

}  // namespace

void mutate(std::string& text, std::mt19937_64& random) {
  if (text.empty()) text = "0";
  const size_t at = random() % text.size(), elsewhere = random() % text.size();
  const Stretch word = around(text, at, kBetweenWords), line = around(text, at, "\n");
  const auto taken = [&](std::string_view separators) {
    const Stretch other = around(text, elsewhere, separators);
    return text.substr(other.begin, other.size);
  };
  switch (random() % 12) {
    case 0:
      text.replace(word.begin, word.size, taken(kBetweenWords));
      break;
    case 1:
      text.replace(word.begin, word.size, std::array{"", "-", "-1", "1e999", "0.5", "null"}[random() % 6]);
      break;
    case 2:
      text.erase(line.begin, line.size + 1);
      break;
    case 3:
      text.insert(line.begin, taken("\n") + "\n");
      break;
    case 4:
      text.insert(line.begin, text.substr(line.begin, line.size) + "\n");
      change_number(text, at, random);
      break;
    case 5:
      text[at] = static_cast<char>(random());
      break;
    case 6:
      text[at] = text[elsewhere];
      break;
    default:
      change_number(text, at, random);
  }
}

}  // namespace warpsight::fuzz
