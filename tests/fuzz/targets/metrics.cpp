// The input is taken both as a list of metrics and as a formula.

#include <cmath>
#include <map>
#include <set>

#include "metrics/selection.h"
#include "target.h"

namespace warpsight::fuzz {
namespace {

// Has the operands of every third entry of the catalogue.
class MadeUpChip : public metrics::Chip {
 public:
  MadeUpChip() {
    for (size_t i = 0; i < metrics::catalogue().size(); i += 3) {
      for (const metrics::Formula& formula : metrics::catalogue()[i].formulas) {
        for (const std::string& operand : formula.operands()) {
          const size_t dot = std::min(operand.find('.'), operand.size());
          suffixes_[operand.substr(0, dot)].insert(operand.substr(dot));
        }
      }
    }
    suffixes_["TPC.TriageCompute.sm__cycles_active"] = {".avg", ".sum.per_second"};
    for (const auto& [base, suffixes] : suffixes_) bases_.push_back(base);
  }

  const std::string& name() const override { return name_; }
  const std::vector<std::string>& bases() const override { return bases_; }
  std::vector<std::string> suffixes(const std::string& base) const override {
    return {suffixes_.at(base).begin(), suffixes_.at(base).end()};
  }
  Base describe(const std::string& base) const override { return {base, base.size() % 2 == 0 ? "byte" : ""}; }

  bool has(const std::string& metric) const {
    for (size_t dot = metric.size(); dot != std::string::npos && dot > 0; dot = metric.rfind('.', dot - 1)) {
      const auto base = suffixes_.find(metric.substr(0, dot));
      if (base != suffixes_.end() && base->second.contains(metric.substr(dot))) return true;
    }
    return false;
  }

 private:
  std::string name_ = "made-up";
  std::map<std::string, std::set<std::string>> suffixes_;
  std::vector<std::string> bases_;
};

void try_as_list(std::string_view list) {
  static const MadeUpChip chip;
  const metrics::Selection selection = metrics::select(list, chip);
  const std::vector<std::string> operands = selection.operands();
  for (const std::string& operand : operands) require(chip.has(operand), "the chip has what is collected");
  const std::vector<double> values(operands.size(), static_cast<double>(list.size() % 3));
  require(selection.evaluate(operands, values).size() == selection.metrics.size(), "each metric has a value");
  if (const std::vector<std::string> words = metrics::split_list(list); !words.empty())
    metrics::is_sure(words.front());
}

void try_as_formula(std::string_view text) {
  const auto formula = metrics::Formula::parse(text);
  if (!formula) return require(!formula.error().message.empty(), "a refusal has a reason");
  std::vector<double> values(formula->operands().size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i);
  const double value = formula->evaluate(values);
  if (const auto bracketed = metrics::Formula::parse("(" + std::string(text) + ")")) {
    const double again = bracketed->evaluate(values);
    require(again == value || (std::isnan(again) && std::isnan(value)), "brackets change nothing");
  }
  if (values.empty()) return;
  values.front() = NAN;
  if (text.find('?') == std::string_view::npos)
    require(std::isnan(formula->evaluate(values)), "a counter that failed gives no number");
}

}  // namespace

void run(std::string_view input) {
  try_as_list(input);
  try_as_formula(input);
}

std::vector<std::string> seeds() {
  std::vector<std::string> all{"all", "memory, roofline;IPC", "dram__* l1tex__*.sum *.pct?",
                               "tpc.triagecompute.sm__cycles_active.sum", "dram__bytes_read,gld_eficiency"};
  for (size_t i = 0; i < metrics::catalogue().size(); i += 9) {
    const metrics::Entry& entry = metrics::catalogue()[i];
    all.push_back(entry.name);
    if (!entry.formulas.empty()) all.push_back(entry.formulas.front().text());
  }
  return all;
}

}  // namespace warpsight::fuzz
