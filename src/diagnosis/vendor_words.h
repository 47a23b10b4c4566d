#pragma once

#include "diagnosis/diagnosis.h"

namespace warpsight::diagnosis {

// The rules word their advice for CUDA. This puts it in the names of the process's own vendor.
void use_vendor_words(ProcessDiagnosis& process);

}  // namespace warpsight::diagnosis
