#include "collector/guest_thread.h"

#include <pthread.h>

#include <csignal>

#include "base/file.h"
#include "collector/clock.h"

namespace warpsight::collector {

Status GuestThread::start(const char* name, std::function<void()> body) {
  body_ = [name, body = std::move(body)] {
    ::pthread_setname_np(::pthread_self(), name);
    body();
  };
  const auto run = [](void* argument) -> void* {
    auto* self = static_cast<GuestThread*>(argument);
    ++count_;
    self->body_();
    --count_;
    self->running_ = false;
    self->ended_.raise();
    return nullptr;
  };

  // A new thread inherits its creator's mask.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  running_ = true;
  pthread_t thread{};
  const int failure = ::pthread_create(&thread, nullptr, run, this);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (failure != 0) {
    running_ = false;
    return Error{errno_text(failure)};
  }
  ::pthread_detach(thread);
  return {};
}

bool GuestThread::wait_for_end(Nanoseconds limit) {
  const Nanoseconds deadline = steady_now() + limit;
  for (Nanoseconds now = steady_now(); running_ && now < deadline; now = steady_now()) {
    ended_.wait_for(deadline - now);
  }
  return !running_;
}

}  // namespace warpsight::collector
