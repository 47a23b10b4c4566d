#include "cli/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "base/environment.h"
#include "base/file.h"
#include "base/strings.h"

namespace warpsight::cli {
namespace {

// The error holds the cause alone.
Status start(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  // In a session of its own, Ctrl-C here does not close it.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return Error{words[0] + ": " + errno_text(error)};

  // One that still runs after a second is the browser itself.
  int status = 0;
  for (int tries = 0; tries < 100 && ::waitpid(pid, &status, WNOHANG) == 0; ++tries) ::usleep(10'000);
  return status == 0 ? Status() : Error{words[0] + " failed"};
}

}  // namespace

Status open_in_browser(const std::string& file_or_url) {
  const bool is_url = file_or_url.starts_with("http://") || file_or_url.starts_with("https://");
  // A full path cannot be taken for an option.
  std::error_code ignored;
  const std::string target = is_url ? file_or_url : std::filesystem::absolute(file_or_url, ignored).string();
  std::vector<std::string> browsers = split(variable("BROWSER").value_or(""), ":");
  if (variable("DISPLAY") || variable("WAYLAND_DISPLAY")) browsers.emplace_back("xdg-open");

  Status started = Error{"there is no display, and BROWSER is not set"};
  for (const std::string& browser : browsers) {
    std::vector<std::string> words = split(browser, " ");
    std::erase(words, "%s");
    words.push_back(target);
    if (words.size() > 1) started = start(std::move(words));
    if (started) return {};
  }
  return Error{"cannot start a browser: " + started.error().message + ". Open " + target +
               " in one yourself."};
}

}  // namespace warpsight::cli
