#include "cli/kernels.h"

#include "cli/progress_line.h"
#include "cli/reading_options.h"
#include "render/kernels_document.h"

namespace warpsight::cli {
namespace {

class Kernels : public Verb {
 public:
  std::string_view name() const override { return "kernels"; }
  std::string_view summary() const override { return "Show the hardware counters of each kernel"; }

  void declare(Arguments& arguments) override {
    options_.declare(arguments);
    arguments.examples(
        "  warpsight record --metrics ipc,dram_read_bytes ./app && warpsight kernels\n"
        "  warpsight kernels --kernel gemm --format json");
  }

  Result<int> run() override {
    const auto reading = options_.open();
    if (!reading) return reading.error();
    ProgressLine progress;
    const auto report = analysis::report_kernels(reading->job, reading->filter, progress.progress());
    if (!report) return report.error();
    progress.finish();
    const render::Document document = render::kernels_document(*report, reading->subject, reading->style.top);
    if (const Status written = render::write(document, reading->style, stdout); !written)
      return written.error();
    return 0;
  }

 private:
  ReadingOptions options_;
};

}  // namespace

std::unique_ptr<Verb> make_kernels_verb() { return std::make_unique<Kernels>(); }

}  // namespace warpsight::cli
