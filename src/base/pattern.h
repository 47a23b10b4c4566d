#pragma once

#include <regex.h>

#include <memory>
#include <string>

#include "base/result.h"

namespace warpsight {

// A POSIX extended regular expression, with \d. std::regex recurses once for each character, which overflows
// the stack on long template names.
class Pattern {
 public:
  static Result<Pattern> parse(const std::string& expression);
  bool occurs_in(const std::string& text) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace warpsight
