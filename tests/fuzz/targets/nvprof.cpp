// The input is the script of an nvprof database.

#include "database_script.h"
#include "read_job.h"
#include "target.h"

namespace warpsight::fuzz {

void run(std::string_view input) {
  if (const auto job = open_job(write_database(input))) read_job(*job);
}

std::vector<std::string> seeds() { return stored_seeds("nvprof"); }

}  // namespace warpsight::fuzz
