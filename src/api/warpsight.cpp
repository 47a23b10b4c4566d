// libwarpsight's functions. All state is the collector's, so that a process has one however it was started.

#include <array>
#include <atomic>
#include <cerrno>

#include "api/collector_library.h"

namespace {

std::atomic<const WarpsightFunctions*> collector{nullptr};
std::atomic<bool> is_injected{false};
constinit thread_local std::array<char, 1024> last_error{};

warpsight_result fail(warpsight_result code, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return code;
}

template <class Function, class... Arguments>
warpsight_result forward(Function WarpsightFunctions::*function, Arguments... arguments) {
  const WarpsightFunctions* const functions = collector;
  if (functions == nullptr)
    return fail(WARPSIGHT_ERROR_INVALID_HANDLE, "there is no client. Call warpsight_initialize first.");
  const warpsight_result result = (functions->*function)(arguments...);
  return result == WARPSIGHT_SUCCESS ? result : fail(result, functions->last_error());
}

warpsight_result load() noexcept {
  try {
    const warpsight::api::CollectorLibrary library = warpsight::api::load_collector();
    if (library.functions == nullptr) return fail(library.problem, library.message);
    is_injected = library.is_injected;
    collector = library.functions;
    return WARPSIGHT_SUCCESS;
  } catch (const std::exception&) {
    return fail(WARPSIGHT_ERROR_OUT_OF_RESOURCES, "out of memory.");
  }
}

}  // namespace

const char* warpsight_result_string(warpsight_result result) {
  constexpr auto kTexts =
      std::to_array<const char*>({"success", "end of buffer", "invalid argument", "invalid handle",
                                  "call out of order", "call from inside a callback", "a callback threw",
                                  "invalid buffer", "no GPU", "tracing is unavailable", "already recording",
                                  "cannot write the recording", "timed out", "out of resources"});
  static_assert(kTexts.size() == WARPSIGHT_ERROR_OUT_OF_RESOURCES + 1);
  return static_cast<size_t>(result) < kTexts.size() ? kTexts[result] : "unknown result";
}

const char* warpsight_last_error() { return last_error.data(); }

warpsight_result warpsight_initialize(warpsight_client* client) {
  if (client == nullptr) return fail(WARPSIGHT_ERROR_INVALID_ARGUMENT, "`client` is null.");
  *client = 0;
  const int saved_errno = errno;
  const warpsight_result loaded = collector != nullptr ? WARPSIGHT_SUCCESS : load();
  errno = saved_errno;
  return loaded == WARPSIGHT_SUCCESS ? forward(&WarpsightFunctions::initialize, client, is_injected ? 1 : 0)
                                     : loaded;
}

warpsight_result warpsight_finalize(warpsight_client client) {
  return forward(&WarpsightFunctions::finalize, client);
}

warpsight_result warpsight_get_timestamp(warpsight_client client, uint64_t* time) {
  return forward(&WarpsightFunctions::get_timestamp, client, time);
}

warpsight_result warpsight_activity_set_record_callback(warpsight_client client,
                                                        warpsight_record_callback callback, void* user) {
  return forward(&WarpsightFunctions::set_record_callback, client, callback, user);
}

warpsight_result warpsight_activity_set_buffer_callbacks(warpsight_client client,
                                                         warpsight_buffer_requested requested,
                                                         warpsight_buffer_completed completed, void* user) {
  return forward(&WarpsightFunctions::set_buffer_callbacks, client, requested, completed, user);
}

warpsight_result warpsight_activity_next_record(const uint8_t* buffer, size_t valid_size,
                                                const warpsight_record** record) {
  if (buffer == nullptr || record == nullptr)
    return fail(WARPSIGHT_ERROR_INVALID_ARGUMENT, "`buffer` or `record` is null.");
  if (valid_size == 0) return WARPSIGHT_END_OF_BUFFER;
  const auto holds_record_at = [&](size_t offset) {
    if (offset > valid_size || valid_size - offset < sizeof(warpsight_record)) return false;
    if (reinterpret_cast<uintptr_t>(buffer + offset) % WARPSIGHT_BUFFER_ALIGNMENT != 0) return false;
    const size_t size = reinterpret_cast<const warpsight_record*>(buffer + offset)->size;
    return size >= sizeof(warpsight_record) && size <= valid_size - offset;
  };
  size_t offset = 0;
  if (*record != nullptr) {
    offset = reinterpret_cast<uintptr_t>(*record) - reinterpret_cast<uintptr_t>(buffer);
    if (!holds_record_at(offset))
      return fail(WARPSIGHT_ERROR_INVALID_ARGUMENT, "`*record` is not in this buffer. Begin with null.");
    offset += (*record)->size;
  }
  if (offset == valid_size) return WARPSIGHT_END_OF_BUFFER;
  if (!holds_record_at(offset))
    return fail(WARPSIGHT_ERROR_INVALID_BUFFER, "this is no completed buffer, or not its valid size.");
  *record = reinterpret_cast<const warpsight_record*>(buffer + offset);
  return WARPSIGHT_SUCCESS;
}

warpsight_result warpsight_activity_enable(warpsight_client client, warpsight_kind kind) {
  return forward(&WarpsightFunctions::enable_kind, client, kind, 1);
}

warpsight_result warpsight_activity_disable(warpsight_client client, warpsight_kind kind) {
  return forward(&WarpsightFunctions::enable_kind, client, kind, 0);
}

warpsight_result warpsight_activity_enable_latency_timestamps(warpsight_client client) {
  return forward(&WarpsightFunctions::enable_latency_timestamps, client);
}

warpsight_result warpsight_activity_flush(warpsight_client client, warpsight_flush flush) {
  return forward(&WarpsightFunctions::flush, client, flush);
}

warpsight_result warpsight_activity_get_dropped(warpsight_client client, uint64_t* dropped) {
  return forward(&WarpsightFunctions::get_dropped, client, dropped);
}

warpsight_result warpsight_subscribe(warpsight_client client, warpsight_call_callback callback, void* user,
                                     warpsight_subscriber* subscriber) {
  return forward(&WarpsightFunctions::subscribe, client, callback, user, subscriber);
}

warpsight_result warpsight_unsubscribe(warpsight_subscriber subscriber) {
  return forward(&WarpsightFunctions::unsubscribe, subscriber);
}

warpsight_result warpsight_enable_call(warpsight_subscriber subscriber, warpsight_domain domain,
                                       const char* name, int enable) {
  return forward(&WarpsightFunctions::enable_call, subscriber, domain, name, enable);
}

warpsight_result warpsight_enable_domain(warpsight_subscriber subscriber, warpsight_domain domain,
                                         int enable) {
  return forward(&WarpsightFunctions::enable_call, subscriber, domain, "*", enable);
}

warpsight_result warpsight_recording_start(warpsight_client client, const char* folder) {
  return forward(&WarpsightFunctions::recording_start, client, folder);
}

warpsight_result warpsight_recording_stop(warpsight_client client) {
  return forward(&WarpsightFunctions::recording_stop, client);
}
