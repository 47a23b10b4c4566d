// The input is the script of a recording and its side files.

#include "read_job.h"
#include "recording_script.h"
#include "target.h"

namespace warpsight::fuzz {

void run(std::string_view input) {
  if (const auto job = open_job(write_recording(input))) read_job(*job);
}

std::vector<std::string> seeds() {
  std::vector<std::string> all = stored_seeds("recording");
  for (const std::string& script : example_scripts(40)) all.push_back(script);
  return all;
}

}  // namespace warpsight::fuzz
