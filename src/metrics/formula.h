#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace warpsight::metrics {

// Arithmetic on the vendor's metrics: + - * / and brackets. A quotient by zero has no value, and `a ? b` is
// `b` where `a` has none.
class Formula {
 public:
  static Result<Formula> parse(std::string_view text);
  // Of one metric, whatever characters its name has.
  static Formula of(const std::string& operand);

  const std::string& text() const { return text_; }
  const std::vector<std::string>& operands() const { return operands_; }
  // `values` are the operands', in their order. NaN stands for no value, going in and coming out.
  double evaluate(std::span<const double> values) const;

 private:
  friend class FormulaParser;

  struct Step {
    char operation;  // an operator, 'n' for a number, or 'o' for an operand
    double number = 0;
    size_t operand = 0;
  };

  std::string text_;
  std::vector<std::string> operands_;
  std::vector<Step> steps_;  // in postfix order
};

}  // namespace warpsight::metrics
