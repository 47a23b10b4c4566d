#include "cli/record_metrics.h"

#include "base/strings.h"
#include "doctor/metric_list.h"
#include "metrics/selection.h"
#include "render/text.h"

namespace warpsight::cli {

Status check_metrics(const handoff::Options& options) {
  if (options.source && !options.kinds.has(handoff::Kind::kernel))
    return Error{"--source needs kernels. Add kernel to --trace."};
  if (!options.metrics) {
    if (!options.all_launches && (!options.kernel || options.source) && !options.launch_skip &&
        !options.launch_count)
      return {};
    return Error{
        "--all-launches, --kernel, --launch-skip and --launch-count choose launches for --metrics. Add it, "
        "or leave them out."};
  }
  if (!options.kinds.has(handoff::Kind::kernel))
    return Error{"--metrics needs kernels. Add kernel to --trace."};
  // Asking takes as long as starting CUDA.
  const std::vector<std::string> words = metrics::split_list(*options.metrics);
  if (std::all_of(words.begin(), words.end(), metrics::is_sure)) return {};
  const auto list = doctor::list_metrics(*options.metrics);
  if (!list || (list->problems.empty() && !list->conflict)) return {};
  return Error{"--metrics: " + render::printable(list->problems.empty() ? list->conflict.value_or("")
                                                                        : join(list->problems, " "))};
}

}  // namespace warpsight::cli
