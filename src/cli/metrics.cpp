#include "cli/metrics.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "cli/reading_options.h"
#include "doctor/metric_list.h"
#include "metrics/catalogue.h"
#include "render/text.h"

namespace warpsight::cli {
namespace {

constexpr const char* kEveryGroup = "all,link,event";

constexpr const char* kNameYourChip = "No GPU was found here. Name yours with --chip, such as --chip GH100.";

// Without a chip, each metric has the formula that most chips use.
doctor::MetricList whole_catalogue() {
  doctor::MetricList list;
  for (const metrics::Entry& entry : metrics::catalogue()) {
    if (!entry.formulas.empty())
      list.metrics.push_back(
          {entry.name, entry.group, entry.unit, entry.description, entry.formulas.front().text()});
  }
  return list;
}

render::Document document_of(const doctor::MetricList& list, bool is_a_set) {
  using render::known_if;
  render::Section rows{
      "metrics",
      list.chip.empty() ? "The catalogue; --chip NAME shows what one GPU has" : "Metrics of " + list.chip,
      {{"name", "name", render::Unit::whole_text},
       {"group", "group", render::Unit::text, 3},
       {"unit", "unit", render::Unit::text, 5},
       {"formula"},
       {"description", "description"}}};
  for (const doctor::ListedMetric& metric : list.metrics)
    rows.rows.push_back({metric.name, known_if(!metric.group.empty(), metric.group), metric.unit,
                         metric.formula, metric.description});
  rows.notes = list.notes;
  if (list.chip_is_a_guess) rows.notes.emplace_back(kNameYourChip);
  if (is_a_set && list.passes)
    rows.notes.push_back(fmt::format("Together they need {} of each measured launch.",
                                     render::counted(*list.passes, "pass", "passes")));
  if (is_a_set && list.conflict) rows.notes.push_back(*list.conflict);
  const render::Section set{"set",
                            "",
                            {{"chip"}, {"passes"}},
                            {{known_if(!list.chip.empty(), list.chip), render::or_null(list.passes)}},
                            render::Shape::bare};
  return {.sections = {set, rows}};
}

class Metrics final : public Verb {
 public:
  std::string_view name() const override { return "metrics"; }
  std::string_view summary() const override {
    return "List hardware counters, and the passes that a set of them needs";
  }

  void declare(Arguments& arguments) override {
    arguments.positionals("PATTERN", words_,
                          "Names, patterns or groups, as for record --metrics (default: the catalogue)");
    arguments.option("--chip", "NAME", chip_,
                     "A chip such as GH100, which needs no GPU (default: this machine's)");
    arguments.option("--format", "FORMAT", format_, "table (default), csv or json");
    arguments.examples("  warpsight metrics\n  warpsight metrics 'dram*' ipc --chip GA102");
  }

  Result<int> run() override {
    auto style = parse_format(format_);
    if (!style) return Error{render::printable(style.error().message)};
    style->top = ~u64{0};
    std::string chip = chip_.value_or("");
    for (char& c : chip) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));

    const auto list = words_.empty() && chip.empty()
                          ? list_known_metrics()
                          : doctor::list_metrics(words_.empty() ? kEveryGroup : join(words_, ","), chip);
    if (!list) return Error{render::printable(list.error().message)};
    if (!words_.empty() && !list->problems.empty()) {
      return Error{render::printable(join(list->problems, " ")) +
                   (list->chip_is_a_guess ? std::string(" ") + kNameYourChip : "")};
    }
    if (const Status written = render::write(document_of(*list, !words_.empty()), *style, stdout); !written)
      return written.error();
    return 0;
  }

 private:
  std::vector<std::string> words_;
  std::optional<std::string> chip_, format_;
};

}  // namespace

doctor::MetricList list_known_metrics() {
  auto list = doctor::list_metrics(kEveryGroup);
  return list && !list->chip_is_a_guess ? std::move(*list) : whole_catalogue();
}

std::unique_ptr<Verb> make_metrics_verb() { return std::make_unique<Metrics>(); }

}  // namespace warpsight::cli
