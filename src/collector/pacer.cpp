#include "collector/pacer.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

namespace warpsight::collector {

schema::Window duty_slot(const handoff::Duty& duty, u64 period_number) {
  const Nanoseconds start = period_number * duty.period +
                            hash_of({period_number, duty.period, duty.traced}) % (duty.period - duty.traced);
  return {start, start + duty.traced};
}

Nanoseconds Pacer::step(Nanoseconds written_until) {
  const handoff::Options& options = collector_.options;
  if (!options.is_paced()) return schema::kAbsent;
  if (options.paused) read_request();
  const Nanoseconds now = collector_.clock.now();
  bool is_wanted = collector_.backend != nullptr && (!options.paused || request_.traces);
  Nanoseconds wait = schema::kAbsent;
  if (is_wanted && options.duty) {
    schema::Window slot = duty_slot(*options.duty, now / options.duty->period);
    if (now >= slot.end) slot = duty_slot(*options.duty, now / options.duty->period + 1);
    is_wanted = now >= slot.start;
    wait = (is_wanted ? slot.end : slot.start) - now;
  }

  if (is_wanted != is_armed_) {
    collector_.capture.arm(is_armed_ = is_wanted, now);
    if (!is_armed_) disarmed_at_ = now;
  }
  const bool is_written =
      written_until >= disarmed_at_ + kWindowMargin || now > disarmed_at_ + kWaitForKernelsAfterCapture;
  // While `stop` waits for the work, the earlier answer is repeated, or the process would count as dead.
  if (options.paused)
    answer(request_.traces || is_written ? request_ : answered_.value_or(handoff::Request()));
  return wait;
}

void Pacer::read_request() {
  const std::string folder = collector_.folder();
  if (!folder.empty()) request_ = handoff::read_request(handoff::request_path(folder)).value_or(request_);
}

void Pacer::answer(handoff::Request request) {
  const std::string folder = collector_.folder();
  if (folder.empty() || (answered_ == request && steady_now() < next_answer_)) return;
  ::mkdir(handoff::control_folder(folder).c_str(), 0777);
  // If this fails, `start` and `stop` say that a process did not answer.
  static_cast<void>(handoff::write_request(answer_path(), request));
  answered_ = request;
  next_answer_ = steady_now() + handoff::kAnswerPeriod;
}

void Pacer::finish() {
  if (answered_) ::unlink(answer_path().c_str());
}

std::string Pacer::answer_path() const {
  return handoff::control_folder(collector_.folder()) + "/" + name_ + std::string(handoff::kAnswerExtension);
}

}  // namespace warpsight::collector
