#include "collector/lifecycle.h"

#include <cstdlib>

#include "collector/recorder.h"

namespace warpsight::collector {
namespace {

struct Instance {
  explicit Instance(const WarpsightClient* client) : collector(client) {}

  const pid_t owner = ::getpid();
  Collector collector;
  Recorder recorder{collector};
};

// None of these has a destructor that could run while other threads still record.
std::atomic<Instance*> instance{nullptr};
std::mutex process_mutex;

void abandon_in_child() {
  // The parent's locks may be held and its threads are gone, so nothing of it is touched again.
  instance = nullptr;
  has_forked = true;
  ThreadLogs::forget_mine();
  GuestThread::forget_all();
  process_mutex.unlock();
}

void finish() {
  Instance* const current = instance;
  // A child made by a raw clone() ran no fork handler.
  if (current != nullptr && current->owner == ::getpid()) current->recorder.finish();
}

}  // namespace

std::mutex& fork_safe_mutex() {
  static const int registered =
      ::pthread_atfork([] { process_mutex.lock(); }, [] { process_mutex.unlock(); }, abandon_in_child);
  static_cast<void>(registered);
  return process_mutex;
}

Collector& start_collector(const WarpsightClient* client) {
  const std::lock_guard lock(fork_safe_mutex());
  if (instance == nullptr) {
    auto* created = new Instance(client);
    created->recorder.start();
    instance = created;
    finish_first_at_exit();
  }
  return instance.load()->collector;
}

Collector* running_collector() {
  Instance* const current = instance.load(std::memory_order_acquire);
  return current != nullptr && current->collector.recording() ? &current->collector : nullptr;
}

void finish_first_at_exit() { std::atexit(finish); }

bool attach(const WarpsightClient* client, void (*start_tracing)(Collector&)) {
  bool attached = false;
  as_guest([&] {
    Collector& collector = start_collector(client);
    attached = collector.client == client;
    if (collector.recording()) collector.stacks.start();
    start_tracing(collector);
  });
  return attached;
}

void start_backend(Collector& collector, Status (*start)(Collector&)) {
  static std::atomic<bool> attempted{false};
  if (attempted.exchange(true)) return;
  if (!collector.recording()) return;
  if (const Status started = start(collector); !started) {
    collector.buffers.stop_queueing();
    collector.notice(schema::Severity::failure, "tracer-unavailable", started.error().message);
    collector.tell_launcher(handoff::News::not_tracing, started.error().message);
    return;
  }
  // A window may be due.
  if (collector.options.is_paced()) collector.wake_writer.raise();
  collector.tell_launcher(handoff::News::tracing, std::to_string(::getpid()));
  finish_first_at_exit();
}

}  // namespace warpsight::collector
