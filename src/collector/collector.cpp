#include "collector/collector.h"

#include "base/environment.h"
#include "base/strings.h"
#include "collector/process_facts.h"
#include "handoff/modes.h"

namespace warpsight::collector {

namespace {

// Without the launcher, nothing has checked them.
handoff::Options read_options(const WarpsightClient* client, std::vector<Error>& problems) {
  handoff::Options options = handoff::read_options(problems, client != nullptr ? client->options : nullptr);
  for (Error& problem : problems) problem.message += " Its default was used.";
  if (const std::vector<std::string> modes = handoff::keep_one_mode(options); !modes.empty()) {
    problems.push_back({handoff::describe_clash(modes) + " Only " + modes.front() +
                        " was used. `warpsight record --deep` runs the program once for each."});
  }
  if (options.deep)
    problems.push_back({"WARPSIGHT_DEEP was ignored: only `warpsight record` can run the program again."});
  return options;
}

}  // namespace

Collector::Collector(const WarpsightClient* attached)
    : client(attached),
      options(read_options(client, option_problems_)),
      process_start(find_process_start()),
      capture(options,
              parse_count(variable(handoff::kLaunchTimeVariable).value_or("")).value_or(process_start)),
      mailbox_(variable(handoff::kMailboxVariable).value_or("")) {
  describe_process(*this);
  for (const Error& problem : option_problems_) {
    notice(schema::Severity::note, "bad-option", problem.message);
  }
}

void Collector::exchange_posted(RowQueue& empty) {
  const std::lock_guard lock(posted_mutex_);
  std::swap(posted_, empty);
}

std::string Collector::folder() {
  const std::lock_guard lock(posted_mutex_);
  return folder_;
}

void Collector::set_folder(std::string folder) {
  const std::lock_guard lock(posted_mutex_);
  folder_ = std::move(folder);
}

void Collector::set_property(std::string_view key, std::string_view value) {
  post(schema::Property{strings.intern(key), strings.intern(value)});
}

void Collector::notice(schema::Severity severity, std::string_view code, std::string_view message) {
  if (severity != schema::Severity::note) noticed_loss_ = true;
  if (client != nullptr && client->on_notice != nullptr) client->on_notice(std::string(message).c_str());
  post(schema::Notice{clock.now(), severity, strings.intern(code), strings.intern(message)});
}

bool Collector::tell_launcher(handoff::News news, const std::string& text) const {
  return handoff::post(mailbox_, {news, text});
}

void Collector::report_unwritable(const std::string& message) const {
  if (tell_launcher(handoff::News::cannot_write, message)) return;
  const std::string line = "warpsight: " + message + "\n";
  // Not through stdio, whose buffers are the target's.
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace warpsight::collector
