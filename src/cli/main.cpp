#include <exception>

#include "cli/command_line.h"
#include "cli/verbs.h"

int main(int argc, char** argv) {
  try {
    std::vector<const char*> words(argv, argv + argc);
    // Through a link of that name it stands in for nvprof.
    if (argc > 0 && ("/" + std::string(argv[0])).ends_with("/nvprof"))
      words.insert(words.begin() + 1, "nvprof");
    return warpsight::cli::run_command_line(warpsight::cli::make_verbs(), static_cast<int>(words.size()),
                                            words.data());
  } catch (const std::exception& error) {
    warpsight::cli::say(error.what());
    return warpsight::cli::kExitUsage;
  }
}
