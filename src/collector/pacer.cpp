#include "collector/pacer.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"

namespace warpsight::collector {
namespace {

// The vendor gives a buffer back at the second flush, and the program pays for tracing until then.
constexpr Nanoseconds kDrainPeriod = 25 * kMillisecond, kQuickDrain = kSecond;

}  // namespace

schema::Window duty_slot(const handoff::Duty& duty, u64 period_number) {
  const Nanoseconds start = period_number * duty.period +
                            hash_of({period_number, duty.period, duty.traced}) % (duty.period - duty.traced);
  return {start, start + duty.traced};
}

Nanoseconds Pacer::step(Nanoseconds written_until) {
  const handoff::Options& options = collector_.options;
  if (!options.is_paced()) return schema::kAbsent;
  if (options.paused) read_request();
  Backend* const backend = collector_.backend;
  const Nanoseconds now = collector_.clock.now();
  bool is_wanted = backend != nullptr && (!options.paused || request_.traces);
  Nanoseconds wait = schema::kAbsent;
  if (is_wanted && options.duty) {
    schema::Window slot = duty_slot(*options.duty, now / options.duty->period);
    if (now >= slot.end) slot = duty_slot(*options.duty, now / options.duty->period + 1);
    is_wanted = now >= slot.start;
    wait = (is_wanted ? slot.end : slot.start) - now;
  }

  if (is_wanted && !is_armed_) {
    if (!draining_since_) backend->switch_tracing(true);
    draining_since_.reset();
  }
  if (is_wanted != is_armed_) {
    collector_.capture.arm(is_armed_ = is_wanted, collector_.clock.now());
    if (!is_wanted) draining_since_ = now;
  }
  if (draining_since_) {
    const Nanoseconds ended = *draining_since_;
    if (written_until >= ended + kWindowMargin || now > ended + kWaitForKernelsAfterCapture) {
      backend->switch_tracing(false);
      draining_since_.reset();
    } else if (now < ended + kQuickDrain) {
      wait = std::min(wait, kDrainPeriod);
    }
  }
  if (options.paused && (request_.traces || !draining_since_)) answer();
  return wait;
}

void Pacer::read_request() {
  const std::string folder = collector_.folder();
  if (!folder.empty()) request_ = handoff::read_request(handoff::request_path(folder)).value_or(request_);
}

void Pacer::answer() {
  const std::string folder = collector_.folder();
  if (folder.empty() || (answered_ == request_ && steady_now() < next_answer_)) return;
  ::mkdir(handoff::control_folder(folder).c_str(), 0777);
  // If this fails, `start` and `stop` say that a process did not answer.
  static_cast<void>(handoff::write_request(answer_path(), request_));
  answered_ = request_;
  next_answer_ = steady_now() + handoff::kAnswerPeriod;
}

void Pacer::finish() {
  if (answered_) ::unlink(answer_path().c_str());
}

std::string Pacer::answer_path() const {
  return handoff::control_folder(collector_.folder()) + "/" + name_ + std::string(handoff::kAnswerExtension);
}

}  // namespace warpsight::collector
