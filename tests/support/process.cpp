#include "support/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "base/file.h"
#include "support/scratch.h"

namespace warpsight::testing {

Outcome run(const Command& command) {
  const Scratch streams;
  const std::vector<std::string> paths{streams.write("in", command.input), streams.write("out", ""),
                                       streams.write("err", "")};
  std::vector<char*> argv;
  argv.reserve(command.words.size() + 1);
  for (const std::string& word : command.words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  const pid_t child = ::fork();
  if (child == 0) {
    ::setpgid(0, 0);
    for (int stream = 0; stream < 3; ++stream) {
      ::dup2(::open(paths[stream].c_str(), O_CLOEXEC | (stream == 0 ? O_RDONLY : O_WRONLY | O_APPEND)),
             stream);
    }
    // Unless a test asks for it, `record` must touch neither a real GPU nor the user's cache.
    ::setenv("WARPSIGHT_NO_CALIBRATE", "1", 1);
    for (const std::string& entry : command.environment) ::putenv(const_cast<char*>(entry.c_str()));
    if (command.folder.empty() || ::chdir(command.folder.c_str()) == 0) ::execvp(argv[0], argv.data());
    ::_exit(127);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), *read_file(paths[1]),
          *read_file(paths[2])};
}

}  // namespace warpsight::testing
