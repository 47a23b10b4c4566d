#include "doctor/calibrate.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <map>

#include "base/environment.h"
#include "doctor/ask_probe.h"
#include "doctor/cost_cache.h"
#include "handoff/job.h"
#include "handoff/mailbox.h"
#include "handoff/options.h"
#include "handoff/output_folder.h"

namespace warpsight::doctor {
namespace {

using Variables = std::vector<std::string>;

bool is_in_use(const Gpu& gpu) {
  // Neither tells alone: a process may sleep, and the utilisation lingers after the program that caused it.
  const auto processes = gpu.processes();
  return processes && !processes->empty() && gpu.number("utilization_percent") != u64{0};
}

class Calibrator {
 public:
  Calibrator(const std::string& prefix, const CostSubject& subject, Nanoseconds limit,
             Interruptions& interruptions)
      : prefix_(prefix), limit_(limit), interruptions_(interruptions), result_{subject} {}

  Calibration run() && {
    const Facts plain = ask("costs", neutral_environment());
    take(plain, format::kCostTimes, "");
    take(plain, format::kCostRates, "");
    if (!result_.problem && !interruptions_.came()) take(ask_traced(), format::kCostTimes, format::kTraced);

    if (interruptions_.came()) return {result_.subject, {}, "it was interrupted"};
    result_.costs = format::plausible_costs(result_.costs);
    if (!format::has_every_cost(result_.costs)) note("some figures were disturbed or implausible");
    return std::move(result_);
  }

 private:
  void note(const std::string& problem) { result_.problem = result_.problem.value_or(problem); }

  template <class Figures>
  void take(const Facts& answers, const Figures& figures, std::string_view prefix) {
    for (const format::CostFigure& figure : figures) {
      const std::string name(figure.name);
      if (const auto value = answers.number(name)) result_.costs[std::string(prefix) + name] = *value;
    }
  }

  Facts ask(const std::string& question, Variables environment) {
    Machine machine;
    ask_probe(prefix_, question, limit_, machine,
              {{result_.subject.gpu_uuid}, std::move(environment), &interruptions_});
    if (const auto error = machine.host.error("costs")) note(*error);
    for (const ProbeFailure& failure : machine.probe_failures) note("the probe " + failure.cause);
    return machine.host;
  }

  // Empty unless the collector says that it traced the probe.
  Facts ask_traced() {
    std::string folder = variable("TMPDIR").value_or("/tmp") + "/warpsight-calibration-XXXXXX";
    if (::mkdtemp(folder.data()) == nullptr) {
      const std::string cause = errno_text(errno);
      note("no folder can be made in TMPDIR or /tmp: " + cause);
      return {};
    }
    handoff::Mailbox mailbox;
    Variables environment = neutral_environment();
    environment.insert(environment.end(),
                       {"CUDA_INJECTION64_PATH=" + prefix_ + "/lib/libwarpsight_cupti.so",
                        "WARPSIGHT_CUPTI_LIB=" + result_.subject.cupti_path,
                        std::string(handoff::kOutputVariable) + "=" + handoff::escape_output(folder),
                        std::string(handoff::kMailboxVariable) + "=" + mailbox.address()});
    Facts answers = ask("traced-costs", std::move(environment));
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);

    bool traced = false;
    for (const auto& [news, text] : mailbox.collect()) {
      traced |= news == handoff::News::tracing;
      if (news != handoff::News::not_tracing && news != handoff::News::cannot_write) continue;
      note("the probe could not be traced: " + text);
      return {};
    }
    if (traced) return answers;
    note("the driver did not load the collector into the probe");
    return {};
  }

  const std::string& prefix_;
  Nanoseconds limit_;
  Interruptions& interruptions_;
  Calibration result_;
};

}  // namespace

Variables neutral_environment() {
  constexpr std::array<std::string_view, 4> kLeftOut{
      "WARPSIGHT_", "CUDA_INJECTION64_PATH=", "NVTX_INJECTION64_PATH=", "CUDA_LAUNCH_BLOCKING="};
  Variables kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::none_of(kLeftOut.begin(), kLeftOut.end(), [&](auto start) { return text.starts_with(start); }))
      kept.emplace_back(text);
  }
  return kept;
}

bool is_busy(const std::string& prefix, const std::string& gpu_uuid, Nanoseconds limit,
             Interruptions& interruptions) {
  Machine machine;
  ask_probe(prefix, "nvml", limit, machine, {{}, neutral_environment(), &interruptions});
  return std::any_of(machine.gpus.begin(), machine.gpus.end(),
                     [&](const Gpu& gpu) { return gpu.text("uuid") == gpu_uuid && is_in_use(gpu); });
}

Calibration calibrate(const std::string& prefix, const CostSubject& subject, Nanoseconds limit,
                      Interruptions& interruptions) {
  return Calibrator(prefix, subject, limit, interruptions).run();
}

std::vector<Calibration> calibrate_machine(const std::string& prefix, const Machine& machine,
                                           Nanoseconds limit) {
  // The probe measures with CUDA.
  if (machine.is_musa()) return {};
  std::map<std::string, const Gpu*> models;
  for (const Gpu& gpu : machine.gpus) {
    if (!gpu.text("device")) continue;
    const Gpu*& chosen = models[gpu.text("name").value_or("")];
    if (chosen == nullptr || is_in_use(*chosen)) chosen = &gpu;
  }

  const Facts& host = machine.host;
  Interruptions interruptions;
  std::vector<Calibration> calibrations;
  for (const auto& [name, gpu] : models) {
    const CostSubject subject{handoff::host_name(),
                              name,
                              gpu->text("uuid").value_or(""),
                              host.number("cuda_version").value_or(0),
                              host.number("cupti_api_version").value_or(0),
                              host.text("cupti_path").value_or("")};
    if (is_in_use(*gpu)) {
      calibrations.push_back({subject, {}, "other programs are using the GPU; try again when it is idle"});
      continue;
    }
    const Calibration& made = calibrations.emplace_back(calibrate(prefix, subject, limit, interruptions));
    if (interruptions.came()) break;
    CostCache(subject).keep(made.costs);
  }
  return calibrations;
}

}  // namespace warpsight::doctor
