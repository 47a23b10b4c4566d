// The input is the script of an Nsight Systems export.

#include "database_script.h"
#include "read_job.h"
#include "target.h"

namespace warpsight::fuzz {

void run(std::string_view input) {
  if (const auto job = open_job(write_database(input))) read_job(*job);
}

std::vector<std::string> seeds() { return stored_seeds("nsys"); }

}  // namespace warpsight::fuzz
