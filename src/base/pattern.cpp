#include "base/pattern.h"

#include <array>

namespace warpsight {
namespace {

std::string spell_out_digits(const std::string& expression) {
  std::string posix;
  bool in_brackets = false;
  for (size_t i = 0; i < expression.size(); ++i) {
    const char c = expression[i];
    if (c == '\\' && i + 1 < expression.size()) {
      const char escaped = expression[++i];
      posix += escaped != 'd' ? std::string{c, escaped} : in_brackets ? "0-9" : "[0-9]";
    } else {
      in_brackets = c == '[' || (in_brackets && c != ']');
      posix += c;
    }
  }
  return posix;
}

}  // namespace

Result<Pattern> Pattern::parse(const std::string& expression) {
  regex_t compiled;
  if (const int code = ::regcomp(&compiled, spell_out_digits(expression).c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> cause{};
    ::regerror(code, &compiled, cause.data(), cause.size());
    return Error{"'" + expression + "' is not a regular expression (" + cause.data() +
                 "); put \\ before a literal (, [, * or +"};
  }
  Pattern pattern;
  pattern.compiled_.reset(new regex_t(compiled), [](regex_t* owned) {
    ::regfree(owned);
    delete owned;
  });
  return pattern;
}

bool Pattern::occurs_in(const std::string& text) const {
  return ::regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
}

}  // namespace warpsight
