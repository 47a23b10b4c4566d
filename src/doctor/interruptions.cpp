#include "doctor/interruptions.h"

#include <ctime>
#include <initializer_list>

namespace warpsight::doctor {

Interruptions::Interruptions() {
  ::sigemptyset(&held_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) ::sigaddset(&held_, signal);
  }
  ::sigprocmask(SIG_BLOCK, &held_, &original_mask_);
}

Interruptions::~Interruptions() {
  came();
  ::sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

bool Interruptions::came() {
  const timespec at_once{};
  while (::sigtimedwait(&held_, nullptr, &at_once) > 0) came_ = true;
  return came_;
}

}  // namespace warpsight::doctor
