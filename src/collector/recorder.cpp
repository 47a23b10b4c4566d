#include "collector/recorder.h"

#include <algorithm>

#include "collector/process_facts.h"

namespace warpsight::collector {
namespace {

// A kill loses up to two of these: a buffer is closed at one flush and, if its work was running, comes at the
// next.
constexpr Nanoseconds kCheckpointPeriod = 200 * kMillisecond;
// Thread names, clock readings, and the checkpoints of an idle process.
constexpr Nanoseconds kSlowPeriod = 800 * kMillisecond;
// A program may exit without waiting for its kernels, and one of them may never end.
constexpr Nanoseconds kWaitForKernelsAtExit = kSecond;
constexpr Nanoseconds kLongestExitDelay = 10 * kSecond;
// exit() in a signal handler may have interrupted the holder of a lock that the writer then waits for in
// vain.
constexpr Nanoseconds kLongestStallAtExit = kSecond;
constexpr Nanoseconds kWaitForFileAtStart = 250 * kMillisecond;

Nanoseconds delivery_delay(const Collector& collector) {
  const Backend* backend = collector.backend;
  return backend != nullptr ? backend->delivery_delay() : 0;
}

}  // namespace

Recorder::Recorder(Collector& collector)
    : collector_(collector), files_(collector), pacer_(collector, files_.name()) {}

void Recorder::start() {
  if (collector_.options.leaves_out_this_rank()) {
    exiting_ = true;
    return collector_.end_recording();
  }
  if (const Status started = thread_.start("warpsight", [this] { run(); }); !started) {
    collector_.end_recording();
    collector_.report_unwritable("cannot start the thread that writes the recording: " +
                                 started.error().message + ". Raise the limit on threads or memory.");
    return;
  }
  // So that even a process that dies young leaves a file, which shows that its work is missing.
  first_checkpoint_.wait_for(kWaitForFileAtStart);
}

void Recorder::finish() {
  if (exiting_.exchange(true)) return;
  collector_.wake_writer.raise();
  for (const Nanoseconds deadline = steady_now() + kLongestExitDelay; steady_now() < deadline;) {
    const u64 steps_before = steps_;
    if (thread_.wait_for_end(kLongestStallAtExit) || (steps_ == steps_before && !files_.is_at_disk())) return;
  }
}

void Recorder::run() {
  try {
    complete(record());
  } catch (const std::exception&) {
    // Out of memory. The file lacks its trailer, which is how readers learn of it.
  }
  collector_.end_recording();
  pacer_.finish();
  collector_.buffers.stop_queueing();
  if (Backend* backend = collector_.backend) backend->stop(exiting_);
}

Recorder::Ending Recorder::record() {
  Nanoseconds next_checkpoint = 0;
  bool awaits_backend = collector_.options.is_paced();
  while (!exiting_) {
    const Nanoseconds now = steady_now();
    if (now < next_checkpoint) {
      if (!collector_.wake_writer.wait_for(next_checkpoint - now)) continue;
      if (collector_.buffers.needs_flush()) flush_vendor(false);
      gather(false);
      if (files_.is_full() || (awaits_backend && collector_.backend != nullptr)) next_checkpoint = 0;
      continue;
    }
    slow_round_ = now >= next_slow_round_;
    if (slow_round_) next_slow_round_ = now + kSlowPeriod;
    awaits_backend &= collector_.backend == nullptr;
    // Before the flush too, which may take long.
    pacer_.step(watermark_);
    const Nanoseconds complete_until = flush_vendor(false);
    const Status written = checkpoint(complete_until);
    first_checkpoint_.raise();
    if (!written) {
      collector_.report_unwritable(written.error().message);
      return Ending::cannot_write;
    }
    const Nanoseconds pause = std::min(pacer_.step(complete_until), kCheckpointPeriod);
    next_checkpoint = std::min(now + kCheckpointPeriod, steady_now() + pause);
    if (follow_windows(complete_until)) return Ending::capture_over;
    // Our thread must not keep alive a process whose own threads have all ended.
    if (slow_round_ && has_only_guest_threads(GuestThread::count())) exiting_ = true;
  }
  return Ending::exit;
}

void Recorder::complete(Ending ending) {
  if (ending == Ending::cannot_write) return;
  const Nanoseconds complete_until = collect_the_rest(ending);
  slow_round_ = true;
  const Status written = checkpoint(complete_until, true);
  if (!written) collector_.report_unwritable(written.error().message);

  if (written && collector_.backend != nullptr && !collector_.has_losses()) {
    collector_.tell_launcher(handoff::News::finished_whole);
  }
  if (ending == Ending::capture_over) {
    collector_.tell_launcher(handoff::News::window_ended);
  } else if (!windows_.changes.empty()) {
    collector_.tell_launcher(handoff::News::capturing);
  }
}

Nanoseconds Recorder::collect_the_rest(Ending ending) {
  const Nanoseconds ended = collector_.clock.now();
  const bool is_idle = collector_.replays.are_all_that_is_awaited();
  const Nanoseconds deadline = steady_now() + (is_idle ? kWindowMargin : kWaitForKernelsAtExit);
  const bool can_wait = ending == Ending::exit && delivery_delay(collector_) == 0;
  while (can_wait && flush_vendor(false) < ended && steady_now() < deadline) {
    gather(false);
    collector_.wake_writer.wait_for(2 * kMillisecond);
  }
  if (collector_.options.is_paced()) collector_.capture.arm(false, ended);
  if (!collector_.capture.has_opened(ended)) tell_of_no_window();
  const Nanoseconds complete_until = flush_vendor(true);
  gather(false);
  if (Backend* backend = collector_.backend) backend->conclude(complete_until >= ended);
  return complete_until;
}

void Recorder::tell_of_no_window() {
  const handoff::Options& options = collector_.options;
  if (options.paused) {
    collector_.notice(schema::Severity::note, "no-window",
                      "Nothing was captured: no `warpsight start` came.");
  } else if (options.duty) {
    collector_.notice(
        schema::Severity::note, "no-window",
        "Nothing was captured: the process ended before its first window. Give --duty a shorter period.");
  } else {
    collector_.notice(
        schema::Severity::loss, "no-window",
        "the capture window never opened, so nothing was captured. Check --capture and --delay.");
  }
}

Nanoseconds Recorder::flush_vendor(bool force) {
  const Nanoseconds began = collector_.clock.now();
  collector_.buffers.note_flush();
  if (Backend* backend = collector_.backend) {
    backend->flush(force);
    while (backend->awaits_flush()) gather(false);
  }
  return std::min(began - delivery_delay(collector_), collector_.buffers.oldest_loan().value_or(began));
}

void Recorder::gather(bool at_checkpoint) {
  for (ThreadLog* log : collector_.threads.all()) gather_thread(*log, at_checkpoint);

  // Only those that are waiting now: the vendor may fill buffers as fast as they are emptied.
  Backend* backend = collector_.backend;
  for (size_t waiting = backend != nullptr ? collector_.buffers.filled_count() : 0; waiting > 0; --waiting) {
    const BufferPool::Filled buffer = collector_.buffers.take_filled().value();
    backend->decode(buffer, rows_);
    collector_.buffers.recycle(buffer);
    write_gathered();
  }

  collector_.exchange_posted(rows_);
  write_gathered();
}

void Recorder::gather_thread(ThreadLog& log, bool at_checkpoint) {
  const bool retired = log.retired();
  collector_.dropped_records += log.exchange(rows_);
  log.calls.drain([this](const schema::Call* calls, size_t count) { rows_.add_rows(calls, count); });
  if (at_checkpoint || retired) collector_.ranges.announce_pushed(log, rows_);
  if ((at_checkpoint && slow_round_) || retired) {
    if (const auto name = log.new_name(); name && !collector_.ranges.is_named(log.thread())) {
      rows_.add(schema::Thread{log.thread(), collector_.strings.intern(*name)});
    }
  }
  write_gathered();
  if (retired) collector_.threads.remove(&log);
}

void Recorder::write_gathered() {
  ++steps_;
  if (rows_.size() == 0) return;
  has_new_rows_ = true;
  files_.write(rows_);
}

Status Recorder::checkpoint(Nanoseconds complete_until, bool is_last) {
  gather(true);
  collector_.ranges.announce_started(rows_);
  const Nanoseconds now = collector_.clock.now();
  windows_ = collector_.capture.progress(now);
  for (const schema::Window& window : windows_.changes) rows_.add(window);
  if (slow_round_) rows_.add(collector_.clock.reading());
  write_gathered();

  const bool window_pending = windows_.idle_since && *windows_.idle_since != reported_window_end_;
  if (!std::exchange(has_new_rows_, false) && !window_pending && !is_last) return {};
  watermark_ = std::max(watermark_, complete_until);
  return files_.checkpoint(watermark_, is_last);
}

bool Recorder::follow_windows(Nanoseconds complete_until) {
  if (!windows_.changes.empty() && !std::exchange(reported_capturing_, true)) {
    collector_.tell_launcher(handoff::News::capturing);
  }
  if (!windows_.idle_since) return false;
  const Nanoseconds ended = *windows_.idle_since;
  const bool delivered = complete_until >= ended + kWindowMargin;
  if (windows_.over) {
    const bool is_idle = collector_.replays.are_all_that_is_awaited();
    return delivered ||
           collector_.clock.now() > ended + (is_idle ? kWindowMargin : kWaitForKernelsAfterCapture);
  }
  if (delivered && std::exchange(reported_window_end_, ended) != ended) {
    if (collector_.options.duty) return false;
    collector_.tell_launcher(handoff::News::window_ended);
    reported_capturing_ = false;
  }
  return false;
}

}  // namespace warpsight::collector
