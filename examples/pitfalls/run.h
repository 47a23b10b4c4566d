// The command line and the stopwatch of every program here.
#pragma once

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

using Sizes = std::map<std::string, int>;

// One timed run of one form of a program.
class Run {
 public:
  Run(const std::string& form, const Sizes& sizes) : slow(form == "slow"), form_(form), sizes_(sizes) {}

  const bool slow;

  int operator[](const char* name) const { return sizes_.at(name); }

  // Cores of one host differ, so a benchmark names one in PITFALL_CORE. Only this thread moves there.
  void start() {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    if (const char* core = std::getenv("PITFALL_CORE")) {
      cpu_set_t one;
      CPU_ZERO(&one);
      CPU_SET(std::atoi(core), &one);
      sched_setaffinity(0, sizeof one, &one);
    }
    start_ = std::chrono::steady_clock::now();
  }

  void finish(uint64_t checksum) {
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start_;
    sched_setaffinity(0, sizeof allowed_, &allowed_);
    std::printf("%s: %.3f ms, checksum %s\n", form_.c_str(), took.count(), std::to_string(checksum).c_str());
    std::fflush(stdout);
  }

 private:
  std::string form_;
  Sizes sizes_;
  cpu_set_t allowed_;
  std::chrono::steady_clock::time_point start_;
};

// Takes a word like `steps=100`, if it names one of the sizes.
inline bool set_size(const std::string& word, Sizes& sizes) {
  const size_t sign = word.find('=');
  if (sign == std::string::npos) return false;
  const std::string name = word.substr(0, sign), digits = word.substr(sign + 1);
  if (sizes.count(name) == 0 || digits.empty() || digits.size() > 9) return false;
  if (digits.find_first_not_of("0123456789") != std::string::npos) return false;
  sizes[name] = std::stoi(digits);
  return true;
}

// Runs `program` once for each form on the command line. A program with one form needs none.
inline int run_forms(int argc, char** argv, void (*program)(Run&), const Sizes& defaults,
                     const std::vector<std::string>& forms = {"slow", "fixed"}) {
  Sizes sizes = defaults;
  std::vector<std::string> chosen;
  bool understood = true;
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    if (std::count(forms.begin(), forms.end(), word) != 0) {
      chosen.push_back(word);
    } else if (!set_size(word, sizes)) {
      std::fprintf(stderr, "'%s' is neither a form nor a size with a whole number.\n", word.c_str());
      understood = false;
    }
  }
  if (chosen.empty() && forms.size() == 1) chosen = forms;
  if (!understood || chosen.empty()) {
    std::fprintf(stderr, "Usage: %s %s...", argv[0], forms.size() == 1 ? forms[0].c_str() : "slow|fixed");
    for (const auto& [name, value] : defaults) std::fprintf(stderr, " [%s=%d]", name.c_str(), value);
    std::fprintf(stderr, "\n");
    return 2;
  }
  for (const std::string& form : chosen) {
    Run run(form, sizes);
    program(run);
  }
  return 0;
}
