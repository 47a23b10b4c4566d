#include "doctor/metric_list.h"

#include "base/file.h"
#include "base/strings.h"
#include "doctor/ask_probe.h"

namespace warpsight::doctor {

Result<MetricList> list_metrics(const std::string& list, const std::string& chip) {
  Machine machine;
  ask_probe(install_prefix() + "/bin/warpsight-probe", "metrics", 60 * kSecond, machine,
            {.arguments = {list, chip}});
  if (!machine.probe_failures.empty())
    return Error{"the probe that asks CUPTI " + machine.probe_failures.front().cause + "."};
  const Facts& facts = machine.host;
  if (const auto error = facts.error("chip")) return Error{*error};

  const auto text = [&](const std::string& key) { return facts.text(key).value_or(""); };
  MetricList result{text("chip"),
                    facts.flag("chip_is_here") == false,
                    {},
                    split(text("notes"), "\n"),
                    split(text("problems"), "\n"),
                    facts.number("passes"),
                    facts.error("passes")};
  for (std::string key; facts.text(key = "metric." + std::to_string(result.metrics.size()));) {
    result.metrics.push_back({text(key), text(key + ".group"), text(key + ".unit"),
                              text(key + ".description"), text(key + ".formula")});
  }
  return result;
}

}  // namespace warpsight::doctor
