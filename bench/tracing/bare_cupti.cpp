// The floor for any tracer: CUPTI with the kinds and calls that `record` traces by default, in its usual
// settings, with the records thrown away. With BARE_KERNELS_ONLY set it traces no call and no other kind.
// With BARE_CALLBACKS set, calls go to a callback that does nothing: the floor for a tracer that takes
// stacks. It leaves out CUPTI's costly records of synchronisations and allocations, which `record` makes from
// callbacks.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "base/units.h"
#include "collector/call_names.h"
#include "cupti/functions.h"

namespace {

using namespace warpsight;
using namespace warpsight::collector;

constexpr size_t kBufferSize = 4 * kMiB;
std::mutex pool_mutex;
auto* const pool = new std::vector<uint8_t*>;

void CUPTIAPI lend(uint8_t** buffer, size_t* size, size_t* most_records) {
  const std::lock_guard lock(pool_mutex);
  if (pool->empty()) pool->push_back(static_cast<uint8_t*>(std::malloc(kBufferSize)));
  *buffer = pool->back();
  pool->pop_back();
  *size = kBufferSize;
  *most_records = 0;
}

void CUPTIAPI take_back(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t) {
  const std::lock_guard lock(pool_mutex);
  pool->push_back(buffer);
}

// A floor that silently traced nothing would be no floor.
void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "bare CUPTI: %s\n", what);
  std::_Exit(EXIT_FAILURE);
}

void CUPTIAPI ignore_call(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}

// As records, unless there is a subscriber.
void trace_calls(const cupti::LoadedCupti& library, const cupti::Functions& functions,
                 CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain, const char* enabler) {
  const auto enable =
      reinterpret_cast<CUptiResult (*)(CUpti_CallbackId, uint8_t)>(::dlsym(library.handle, enabler));
  require(enable != nullptr, "choosing calls needs CUPTI 12.5 or later");
  for (CUpti_CallbackId id = 1; id < 2048; ++id) {
    const char* name = nullptr;
    if (functions.callback_name(domain, id, &name) == CUPTI_SUCCESS && name != nullptr &&
        does_work(call_stem(name))) {
      require((subscriber != nullptr ? functions.enable_callback(1, subscriber, domain, id)
                                     : enable(id, 1)) == CUPTI_SUCCESS,
              name);
    }
  }
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  const auto library = cupti::load_cupti(cupti::loaded_driver_version());
  require(static_cast<bool>(library), "it was not found");
  const auto functions = cupti::Functions::resolve(*library);
  require(functions && functions->register_buffer_callbacks(lend, take_back) == CUPTI_SUCCESS,
          "it did not start");
  const auto enable = [&](std::initializer_list<CUpti_ActivityKind> kinds) {
    for (const CUpti_ActivityKind kind : kinds)
      require(functions->enable(kind) == CUPTI_SUCCESS, "a kind was refused");
  };

  enable({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET});
  if (std::getenv("BARE_KERNELS_ONLY") != nullptr) return 1;
  enable({CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM,
          CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_KIND_JIT});
  CUpti_SubscriberHandle subscriber = nullptr;
  if (std::getenv("BARE_CALLBACKS") != nullptr)
    require(functions->subscribe(&subscriber, ignore_call, nullptr) == CUPTI_SUCCESS, "it has a subscriber");
  trace_calls(*library, *functions, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, "cuptiActivityEnableRuntimeApi");
  trace_calls(*library, *functions, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, "cuptiActivityEnableDriverApi");
  return 1;
}
