#include <fmt/format.h>

#include "monitor/protocols.h"

namespace warpsight::monitor {
namespace {

void append_labels(std::string& text, const Series& series) {
  char separator = '{';
  series.for_each_label([&](std::string_view name, std::string_view value) {
    text.append(1, separator).append(name).append("=\"");
    for (const char c : value) {
      if (c == '\\' || c == '"' || c == '\n') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    text += '"';
    separator = ',';
  });
  if (separator == ',') text += '}';
}

}  // namespace

std::string prometheus_text(const Readings& readings) {
  std::string text, previous;
  for (const auto& [series, value] : readings) {
    const Family& family = family_of(series.metric);
    const std::string name = family.full_name(series.estimated);
    if (name != previous) {
      text += fmt::format("# HELP {0} {1}{2}\n# TYPE {0} {3}\n", name, family.help,
                          series.estimated ? " An estimate, scaled up from --duty windows." : "",
                          family.is(Family::kGauge) ? "gauge" : "counter");
      previous = name;
    }
    text += name;
    append_labels(text, series);
    text += fmt::format(" {}\n", exported_value(series, value));
  }
  return text;
}

}  // namespace warpsight::monitor
