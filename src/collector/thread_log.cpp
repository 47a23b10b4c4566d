#include "collector/thread_log.h"

#include <sys/prctl.h>

#include <array>
#include <utility>

#include "base/file.h"
#include "collector/process_facts.h"

namespace warpsight::collector {
namespace {

// A plain pointer: a thread_local with a destructor would be gone while other destructors still call CUDA.
thread_local ThreadLog* this_threads_log = nullptr;

void retire_this_threads_log(void*) {
  if (ThreadLog* log = std::exchange(this_threads_log, nullptr)) log->retire();
}

}  // namespace

ThreadLog::ThreadLog(Event& wake_writer)
    : wake_writer_(wake_writer), thread_(static_cast<u64>(::syscall(SYS_gettid))) {}

u64 ThreadLog::exchange(RowQueue& empty) {
  const std::lock_guard lock(mutex);
  std::swap(rows_, empty);
  return std::exchange(dropped_, 0);
}

std::optional<std::string> ThreadLog::new_name() {
  std::string name;
  if (retired()) {
    name = last_name_;
  } else if (auto line = read_file(task_file(thread_, "comm")); line && !line->empty()) {
    name = line->substr(0, line->size() - 1);
  }
  if (name.empty() || name == reported_name_) return std::nullopt;
  return reported_name_ = name;
}

void ThreadLog::retire() {
  // Names have at most 15 bytes, which a string holds without allocating.
  std::array<char, 16> name{};
  ::prctl(PR_GET_NAME, name.data());
  last_name_ = name.data();
  retired_.store(true, std::memory_order_release);
}

ThreadLogs::ThreadLogs(Event& wake_writer)
    : wake_writer_(wake_writer),
      has_exit_hook_(::pthread_key_create(&exit_hook_, retire_this_threads_log) == 0) {}

ThreadLog& ThreadLogs::mine() {
  if (ThreadLog* log = this_threads_log) return *log;
  const std::lock_guard lock(mutex_);
  this_threads_log = logs_.emplace_back(std::make_unique<ThreadLog>(wake_writer_)).get();
  if (has_exit_hook_) ::pthread_setspecific(exit_hook_, this_threads_log);
  return *this_threads_log;
}

void ThreadLogs::forget_mine() { this_threads_log = nullptr; }

std::vector<ThreadLog*> ThreadLogs::all() {
  const std::lock_guard lock(mutex_);
  std::vector<ThreadLog*> logs;
  logs.reserve(logs_.size());
  for (const auto& log : logs_) logs.push_back(log.get());
  return logs;
}

void ThreadLogs::remove(const ThreadLog* log) {
  const std::lock_guard lock(mutex_);
  std::erase_if(logs_, [log](const auto& known) { return known.get() == log; });
}

}  // namespace warpsight::collector
