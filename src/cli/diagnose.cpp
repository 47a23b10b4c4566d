#include "cli/diagnose.h"

#include "cli/progress_line.h"
#include "cli/reading_options.h"
#include "render/diagnosis_document.h"

namespace warpsight::cli {
namespace {

class Diagnose : public Verb {
 public:
  std::string_view name() const override { return "diagnose"; }
  std::string_view summary() const override {
    return "Name each stall's cause, its line, and what a fix would save";
  }

  void declare(Arguments& arguments) override {
    options_.declare(arguments);
    arguments.flag("--all", all_,
                   "Also show findings under 2% of the wall time, and those that another covers");
    arguments.examples(
        "  warpsight record python train.py && warpsight diagnose\n"
        "  warpsight diagnose report.sqlite --from 2s --format json");
  }

  Result<int> run() override {
    const auto reading = options_.open();
    if (!reading) return reading.error();
    ProgressLine progress;
    const auto result = diagnosis::diagnose(reading->job, reading->filter, progress.progress());
    if (!result) return result.error();
    progress.finish();
    const render::Document document =
        render::diagnosis_document(*result, reading->subject, reading->style.top, all_);
    if (const Status written = render::write(document, reading->style, stdout); !written)
      return written.error();
    return 0;
  }

 private:
  ReadingOptions options_;
  bool all_ = false;
};

}  // namespace

std::unique_ptr<Verb> make_diagnose_verb() { return std::make_unique<Diagnose>(); }

}  // namespace warpsight::cli
