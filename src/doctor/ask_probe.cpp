#include "doctor/ask_probe.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/file.h"

namespace warpsight::doctor {
namespace {

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> start(const std::string& program, const std::string& question, const ProbeSetup& setup,
                    const File& output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (setup.environment) posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<std::string> words{program, question};
  words.insert(words.end(), setup.arguments.begin(), setup.arguments.end());
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, nullptr, null_terminated(words).data(),
                                setup.environment ? null_terminated(*setup.environment).data() : environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return Error{errno_text(error)};
  return pid;
}

// Returns what went wrong, if anything did.
std::optional<std::string> wait_for(pid_t pid, Nanoseconds limit, Interruptions* interruptions) {
  using Clock = std::chrono::steady_clock;
  const auto began = Clock::now();
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (static_cast<Nanoseconds>(std::chrono::nanoseconds(Clock::now() - began).count()) >= limit) {
      // Not waited for: a process that is stuck in the kernel's driver outlives even this.
      kill(pid, SIGKILL);
      return "did not finish within " + std::to_string(limit / kMillisecond) + " ms";
    }
    if (interruptions != nullptr && interruptions->came()) {
      kill(pid, SIGKILL);
      return "was interrupted";
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (WIFSIGNALED(status)) return std::string("crashed (") + strsignal(WTERMSIG(status)) + ")";
  if (WEXITSTATUS(status) != 0) return "exited with status " + std::to_string(WEXITSTATUS(status));
  return std::nullopt;
}

}  // namespace

void ask_probe(const std::string& prefix, const std::string& question, Nanoseconds limit, Machine& machine,
               const ProbeSetup& setup) {
  const std::string program = prefix + "/bin/warpsight-probe";
  // A parent that ignores SIGCHLD passes that on, and the probe's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  // Unlike a pipe, a file in memory never blocks the probe, and no child of it can keep us waiting.
  const File output(memfd_create("probe", MFD_CLOEXEC));
  const auto pid =
      output.descriptor() >= 0 ? start(program, question, setup, output) : Error{errno_text(errno)};
  if (!pid) {
    machine.probe_failures.push_back({question, program + " cannot start: " + pid.error().message, false});
    return;
  }
  if (const auto failure = wait_for(*pid, limit, setup.interruptions))
    machine.probe_failures.push_back({question, *failure});

  std::string answers(static_cast<size_t>(std::max<off_t>(lseek(output.descriptor(), 0, SEEK_END), 0)), '\0');
  const auto size = output.read_at(0, answers);
  answers.resize(size ? *size : 0);
  machine.add_answers(answers);
}

}  // namespace warpsight::doctor
