#pragma once

#include <memory>
#include <vector>

#include "cli/diagnose.h"
#include "cli/diff.h"
#include "cli/doctor.h"
#include "cli/export.h"
#include "cli/generate.h"
#include "cli/kernels.h"
#include "cli/memory.h"
#include "cli/metrics.h"
#include "cli/monitor.h"
#include "cli/nvprof.h"
#include "cli/peaks.h"
#include "cli/record.h"
#include "cli/report.h"
#include "cli/source.h"
#include "cli/start_stop.h"
#include "cli/stats.h"
#include "cli/verb.h"

namespace warpsight::cli {

// In the order of the help.
inline std::vector<std::unique_ptr<Verb>> make_verbs() {
  std::vector<std::unique_ptr<Verb>> verbs;
  verbs.push_back(make_record_verb());
  verbs.push_back(make_stats_verb());
  verbs.push_back(make_diagnose_verb());
  verbs.push_back(make_kernels_verb());
  verbs.push_back(make_source_verb());
  verbs.push_back(make_memory_verb());
  verbs.push_back(make_report_verb());
  verbs.push_back(make_export_verb());
  verbs.push_back(make_diff_verb());
  verbs.push_back(make_monitor_verb());
  verbs.push_back(make_start_verb());
  verbs.push_back(make_stop_verb());
  verbs.push_back(make_metrics_verb());
  verbs.push_back(make_peaks_verb());
  verbs.push_back(make_doctor_verb());
  verbs.push_back(make_nvprof_verb());
  verbs.push_back(make_generate_verb());
  return verbs;
}

}  // namespace warpsight::cli
