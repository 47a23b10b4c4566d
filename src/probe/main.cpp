#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "probe/answer.h"
#include "probe/questions.h"

int main(int argc, char** argv) {
  using namespace warpsight::probe;
  const std::string_view question = argc > 1 ? argv[1] : "";
  const bool traced = question == "traced-costs";
  std::function<void()> ask;
  if (question == "driver") ask = ask_driver;
  if (question == "nvml") ask = ask_nvml;
  if (question == "cupti") ask = ask_cupti;
  if (argc != 2) ask = nullptr;
  if (argc == 3 && (traced || question == "costs")) ask = [&] { ask_costs(argv[2], traced); };
  if (argc == 3 && question == "musa") ask = [&] { ask_musa(argv[2]); };
  if (argc == 4 && question == "peaks") ask = [&] { ask_peaks(argv[2], argv[3]); };
  if (argc == 4 && question == "metrics") ask = [&] { ask_metrics(argv[2], argv[3]); };
  if (!ask) {
    std::fputs(
        "Usage: warpsight-probe driver|nvml|cupti\n"
        "       warpsight-probe musa COLLECTOR\n"
        "       warpsight-probe costs|traced-costs GPU-UUID\n"
        "       warpsight-probe peaks GPU-UUID CUBLAS\n"
        "       warpsight-probe metrics LIST CHIP\n"
        "This program works for `warpsight doctor`.\n",
        stderr);
    return 2;
  }

  // A profiler named here would record the probe, and take CUPTI from it.
  if (!traced) unsetenv("CUDA_INJECTION64_PATH");
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  reserve_standard_output();
  ask();
  // The libraries' exit handlers can only crash or hang now.
  _exit(EXIT_SUCCESS);
}
