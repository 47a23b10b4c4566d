#pragma once

#include <mutex>
#include <vector>

#include "collector/clients/api_functions.h"

namespace warpsight::collector {

// Shares the process's one subscription among the clients' subscribers.
class Subscribers {
 public:
  warpsight_result add(warpsight_subscriber handle, warpsight_client owner, warpsight_call_callback callback,
                       void* user);
  // Both wait for callbacks that are running, and report one that threw.
  warpsight_result remove(warpsight_subscriber handle);
  warpsight_result remove_all_of(warpsight_client owner);
  bool has(warpsight_subscriber handle);
  void choose(warpsight_subscriber handle, warpsight_domain domain, const std::string& pattern, bool enabled);

  // For the back end, on the calling thread. The exit goes to those who heard of the entry.
  bool have_ever_been() const { return changes_.load(std::memory_order_acquire) != 0; }
  void report(ApiFunction& function, warpsight_call call);

 private:
  static constexpr size_t kSlots = 32;

  struct Choice {
    warpsight_domain domain;
    std::string pattern;
    bool enabled;
  };
  struct Slot {
    // Guarded by `mutex_`. The handle is 0 in a free slot, and may be read without the lock.
    std::atomic<warpsight_subscriber> handle{0};
    warpsight_client owner = 0;
    std::vector<Choice> choices;
    // Read by threads that have raised `running`, and then found `added_at` set.
    warpsight_call_callback callback = nullptr;
    void* user = nullptr;
    std::atomic<std::uint32_t> added_at{0}, running{0};
    std::atomic<bool> threw{false};
  };

  Slot* find(warpsight_subscriber handle);
  u64 listeners_of(ApiFunction& function);
  void tell(u64 listeners, const warpsight_call& call);

  std::mutex mutex_;
  std::array<Slot, kSlots> slots_;
  std::atomic<std::uint32_t> changes_{0};
};

}  // namespace warpsight::collector
