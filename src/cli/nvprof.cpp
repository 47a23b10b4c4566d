#include "cli/nvprof.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "analysis/duty.h"
#include "base/file.h"
#include "cli/metrics.h"
#include "cli/nvprof_run.h"
#include "handoff/output_folder.h"
#include "import/inputs.h"
#include "nvprof/flags.h"

namespace warpsight::cli {
namespace {

using nvprof::Request;

void print_names(bool of_events, std::FILE* out) {
  const doctor::MetricList list = list_known_metrics();
  const std::string device = list.chip.empty() ? "any GPU; none was found here" : list.chip;
  fmt::print(out, "Available {}:\n{:>32}   Description\nDevice 0 ({}):\n", of_events ? "Events" : "Metrics",
             "Name", device);
  for (const doctor::ListedMetric& metric : list.metrics) {
    if ((metric.group == "event") == of_events)
      fmt::print(out, "{:>32}:  {}\n\n", metric.name, metric.description);
  }
}

Result<int> report_input(const Request& request, NvprofLog& log) {
  auto job = import::open_inputs({request.value("import-profile")});
  if (!job) return job.error();
  for (const char* flag : {"export-profile", "timeout", "profile-from-start", "track-memory-allocations",
                           "kernel-latency-timestamps"}) {
    if (request.has(flag)) log.warn({}, fmt::format("--{} has no effect with --import-profile.", flag));
  }
  for (const auto& source : job->sources) analysis::warn_of_duty(source->process, job->quality);
  for (const std::string& warning : job->quality.warnings) log.warn({}, warning);
  for (const auto& source : job->sources)
    log.report(*source,
               job->sources.size() > 1 ? source->process.number(schema::property::kPid) : std::nullopt);
  return 0;
}

Result<int> answer(const Request& request) {
  if (request.has("help") || request.has("version")) {
    std::fputs(
        request.has("help") ? nvprof::help_text().c_str() : "nvprof: warpsight " WARPSIGHT_VERSION "\n",
        stdout);
    return 0;
  }
  const bool queries = request.has("query-metrics") || request.has("query-events");
  if (!queries && request.command.empty() != request.has("import-profile"))
    return Error{
        "nvprof needs either a command to run, as in `warpsight nvprof ./app`, or -i and a recording."};
  auto log = NvprofLog::open(request);
  if (!log) return log.error();
  for (const std::string& warning : request.warnings) log->warn({}, warning);
  for (const bool of_events : {true, false}) {
    if (request.has(of_events ? "query-events" : "query-metrics"))
      print_names(of_events, request.has("log-file") ? log->of({}) : stdout);
  }
  auto status = queries                   ? 0
                : request.command.empty() ? report_input(request, *log)
                                          : run_under_nvprof(request, *log);
  if (const Status written = log->close(); !written && status) {
    if (*status == 0) return written.error();
    say(written.error().message);
  }
  return status;
}

class Nvprof final : public Verb {
 public:
  std::string_view name() const override { return "nvprof"; }
  std::string_view summary() const override { return "Take nvprof's flags and print its tables"; }
  void declare(Arguments& arguments) override {
    std::vector<OptionUsage> honoured;
    for (const nvprof::Flag& flag : nvprof::kFlags) {
      if (flag.instead != nullptr) continue;
      std::vector<std::string> names{std::string("--") + flag.name};
      if (flag.letter != 0) names.insert(names.begin(), std::string{'-', flag.letter});
      honoured.push_back({names, flag.shape, flag.help});
    }
    arguments.verbatim(words_, honoured);
  }

  Result<int> run() override {
    const auto request = nvprof::parse_request(words_);
    return request ? answer(*request) : request.error();
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace

Result<NvprofLog> NvprofLog::open(const Request& request) {
  NvprofLog log(request);
  const std::string pattern = request.value("log-file", "%2");
  if (pattern == "%1" || pattern == "%2") return log;
  const auto path = handoff::expand_name(pattern, "--log-file", 0);
  if (!path) return path.error();
  const bool names_pid = *path != *handoff::expand_name(pattern, "", 1);
  if (names_pid) return log;
  if (const auto file = log.open_for(0); !file) return file.error();
  return log;
}

Result<std::FILE*> NvprofLog::open_for(u64 pid) {
  const std::string pattern = request_->value("log-file", "%2");
  const bool is_standard = pattern == "%1" || pattern == "%2";
  const std::string path = is_standard ? pattern : *handoff::expand_name(pattern, "", pid);
  if (const auto open = files_.find(path); open != files_.end()) return open->second.get();
  // A stream of our own has a buffer, which stderr lacks.
  std::FILE* file =
      is_standard
          ? ::fdopen(::fcntl(pattern == "%1" ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 3), "w")
          : std::fopen(path.c_str(), "we");
  if (file == nullptr)
    return Error{"cannot write to " + path + ": " + errno_text(errno) + ". Choose another --log-file."};
  files_[path].reset(file, std::fclose);
  return file;
}

std::FILE* NvprofLog::of(std::optional<u64> pid) {
  if (!pid && files_.size() == 1) return files_.begin()->second.get();
  const auto file = open_for(pid.value_or(::getpid()));
  if (file) return *file;
  say(file.error().message);
  return stderr;
}

void NvprofLog::print(std::optional<u64> pid, const std::string& text) {
  std::FILE* out = of(pid);
  std::fprintf(out, "%s%s\n", pid ? nvprof::prefix_of(*pid).c_str() : nvprof::kNoProcess,
               nvprof::printable_remark(text, *request_).c_str());
  std::fflush(out);
}

void NvprofLog::tell(std::optional<u64> pid, const std::string& text) {
  if (!request_->has("quiet")) print(pid, text);
}

void NvprofLog::warn(std::optional<u64> pid, const std::string& text) { print(pid, "Warning: " + text); }

void NvprofLog::report(const model::Source& source, std::optional<u64> pid) {
  if (!request_->has("quiet"))
    nvprof::print_results({source, *request_, of(pid), pid ? nvprof::prefix_of(*pid) : nvprof::kNoProcess});
}

Status NvprofLog::close() {
  for (const auto& [path, file] : files_) {
    if ((std::fflush(file.get()) != 0 || std::ferror(file.get()) != 0) && !path.starts_with('%'))
      return Error{"cannot write to " + path + ": " + errno_text(errno) + ". Choose another --log-file."};
  }
  return {};
}

std::unique_ptr<Verb> make_nvprof_verb() { return std::make_unique<Nvprof>(); }

}  // namespace warpsight::cli
