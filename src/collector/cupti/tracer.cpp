#include "cupti/tracer.h"

#include <array>

#include "collector/call_names.h"
#include "collector/call_tracker.h"
#include "collector/lifecycle.h"
#include "cupti/activity.h"
#include "cupti/arguments.h"
#include "cupti/counter_sampler.h"
#include "cupti/kernel_counters.h"
#include "cupti/pc_sampler.h"

namespace warpsight::collector::cupti {
namespace {

using handoff::Kind;

// Newer than the oldest headers that we build with.
constexpr auto kStateDomain = static_cast<CUpti_CallbackDomain>(6);
constexpr CUpti_CallbackId kFatalError = 1;
struct StateNotification {
  CUptiResult result;
  const char* message;
};

// CUDA 13.0 has about 830 driver and 510 runtime functions.
constexpr CUpti_CallbackId kMostFunctions = 2048;

struct alignas(64) Hook {
  Function function;
  ArgumentReader read_arguments = nullptr;
  bool per_thread_streams = false;
  LaunchAudit::Role role = LaunchAudit::Role::none;
  KernelCounters::Role counting = KernelCounters::Role::none;
  bool returns_code = true;
  bool resets_device = false;
  bool reaches_peers = false;
  bool starts_sampling = false;
};

class Tracer final : public Backend {
 public:
  Tracer(Collector& collector, const Functions& cupti)
      : collector_(collector),
        cupti_(cupti),
        activity_(collector, cupti_),
        sensors_(collector),
        unified_memory_(collector, cupti_),
        decoder_(collector, cupti_, sensors_, audit_, unified_memory_) {}

  // `library` describes the CUPTI and the driver, for the error.
  Status start(const LoadedCupti& loaded, const std::string& library);

  void flush(bool force) override;
  void decode(BufferPool::Filled buffer, RowQueue& rows) override;
  void conclude(bool all_buffers_returned) override;
  void stop(bool exiting) override;

 private:
  Status subscribe(const std::string& library);
  void hook_functions(CUpti_CallbackDomain domain, schema::ApiLayer layer);
  Hook& hook(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return hooks_[domain == CUPTI_CB_DOMAIN_RUNTIME_API ? 1 : 0][id];
  }

  [[gnu::cold]] bool finish_counting(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_call(Hook& called, const CUpti_CallbackData& call);
  [[gnu::cold]] void on_other(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_fatal_error(const StateNotification& error);

  static void CUPTIAPI on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  static Nanoseconds read_clock();

  // The clock's source carries no pointer. Set before any callback is registered.
  static inline Tracer* instance_ = nullptr;

  Collector& collector_;
  const Functions cupti_;
  Activity activity_;
  Sensors sensors_;
  LaunchAudit audit_;
  UnifiedMemory unified_memory_;
  Decoder decoder_;
  std::unique_ptr<KernelCounters> counters_;
  PcSampler* source_ = nullptr;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::unique_ptr<CounterSampler> sampler_;
  std::array<std::array<Hook, kMostFunctions>, 2> hooks_;
  std::atomic<bool> has_failed_{false};
};

Status Tracer::subscribe(const std::string& library) {
  std::array<char, 256> holder{};
  Functions::SubscriberNames names{sizeof names, "warpsight", holder.data(), holder.size() - 1};
  const CUptiResult result = cupti_.subscribe_named != nullptr
                                 ? cupti_.subscribe_named(&subscriber_, on_callback, nullptr, &names)
                                 : cupti_.subscribe(&subscriber_, on_callback, nullptr);
  if (result == CUPTI_SUCCESS) return {};
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    const std::string named = holder[0] != '\0' ? " (" + std::string(holder.data()) + ")" : "";
    return Error{"another profiler" + named +
                 " already holds CUPTI, which serves one at a time. Turn off torch.profiler, Nsight or "
                 "compute-sanitizer for this run."};
  }
  return Error{library + " refused to start: " + cupti_.describe(result) +
               ". It may not fit this driver or GPU: set " + kLibraryVariable +
               " to one that does, or update the driver. `warpsight doctor` shows both."};
}

Status Tracer::start(const LoadedCupti& loaded, const std::string& library) {
  instance_ = this;
  // First, so that nothing of another profiler's is touched if there is one.
  if (Status subscribed = subscribe(library); !subscribed) return subscribed;
  collector_.clock.follow(read_clock);
  if (const CUptiResult result = activity_.start(); result != CUPTI_SUCCESS) {
    cupti_.unsubscribe(subscriber_);
    return Error{library + " cannot trace here: " + cupti_.describe(result) +
                 ". It may not fit this driver or GPU: set " + kLibraryVariable +
                 " to one that does, or update the driver. `warpsight doctor` shows both."};
  }
  if (collector_.options.metrics) {
    collector_.set_property(schema::property::kMetrics, *collector_.options.metrics);
    counters_ = KernelCounters::start(collector_, cupti_, loaded);
  }
  if (collector_.options.source) source_ = PcSampler::start(collector_, cupti_, loaded, subscriber_);
  if (counters_)
    cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE,
                           CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  if (collector_.options.sample_counters)
    sampler_ = std::make_unique<CounterSampler>(collector_, cupti_, loaded, sensors_);
  hook_functions(CUPTI_CB_DOMAIN_DRIVER_API, schema::ApiLayer::driver);
  hook_functions(CUPTI_CB_DOMAIN_RUNTIME_API, schema::ApiLayer::runtime);
  if (collector_.options.unified_memory) {
    for (const CUpti_CallbackId id :
         {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED}) {
      cupti_.enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
    }
  }
  cupti_.enable_callback(1, subscriber_, kStateDomain, kFatalError);
  return {};
}

// Callbacks rather than CUPTI's own API records: they cost about the same, can be chosen one by one in every
// version, and deliver a call even while its kernel holds back a buffer.
void Tracer::hook_functions(CUpti_CallbackDomain domain, schema::ApiLayer layer) {
  const handoff::Options& options = collector_.options;
  const bool every_call = options.all_calls && collector_.traces(Kind::api);
  for (CUpti_CallbackId id = 1; id < kMostFunctions; ++id) {
    const char* name = nullptr;
    if (cupti_.callback_name(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    const std::string_view stem = call_stem(name);
    // Even with no calls recorded: windows go by them, and CUPTI numbers GPU work only for traced calls.
    if (!every_call && !does_work(stem)) continue;

    Hook& entry = hook(domain, id);
    entry.function.name = name;
    entry.function.layer = layer;
    if (stem == "ProfilerStart") entry.function.effect = Function::Effect::starts_capture;
    if (stem == "ProfilerStop") entry.function.effect = Function::Effect::stops_capture;
    entry.returns_code = layer == schema::ApiLayer::driver || returns_error_code(stem);
    entry.read_arguments = find_argument_reader(name, options.kinds);
    entry.per_thread_streams = std::string_view(name).ends_with("_ptsz");
    if (layer == schema::ApiLayer::driver) entry.role = LaunchAudit::role_of(stem);
    if (layer == schema::ApiLayer::driver && counters_) entry.counting = KernelCounters::role_of(stem);
    entry.resets_device = stem == "DeviceReset";
    entry.reaches_peers = reaches_peers(stem);
    entry.starts_sampling =
        sampler_ && (stem.starts_with("Launch") || stem == "GraphLaunch" || stem.starts_with("Memcpy"));
    cupti_.enable_callback(1, subscriber_, domain, id);
  }
}

// What must happen even if the recording has ended, or a gate would stay shut. False if the callback is not
// about the program.
bool Tracer::finish_counting(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (is_forked_child() || counters_->is_working()) return false;
  as_guest([&] {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
      counters_->on_context_end(static_cast<const CUpti_ResourceData*>(data)->context);
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= kMostFunctions) return;
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    const KernelCounters::Role role = hook(domain, id).counting;
    if (role != KernelCounters::Role::none && call.callbackSite == CUPTI_API_EXIT)
      counters_->on_exit(role, call);
  });
  return true;
}

[[gnu::hot]] void Tracer::on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                      const void* data) {
  Tracer& self = *instance_;
  if (self.counters_ && !self.finish_counting(domain, id, data)) return;
  if (self.source_ && !self.source_->observe(domain, id, data)) return;
  if (is_forked_child() || !self.collector_.recording()) return;
  as_guest([&] {
    if (domain != CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_DRIVER_API)
      return self.on_other(domain, id, data);
    // Another tool in the process can turn on callbacks that we never asked for.
    if (id >= kMostFunctions || self.hook(domain, id).function.name == nullptr) return;
    self.on_call(self.hook(domain, id), *static_cast<const CUpti_CallbackData*>(data));
  });
}

[[gnu::always_inline]] inline void Tracer::on_call(Hook& called, const CUpti_CallbackData& call) {
  CallTracker& calls = CallTracker::of_this_thread();
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (called.resets_device) [[unlikely]]
      flush(false);
    if (called.starts_sampling) [[unlikely]]
      sampler_->on_call(call.context);
    activity_.watch_for_peers(call.context, called.reaches_peers);
    calls.enter(collector_, called.function, call.correlationId, call.symbolName);
    if (called.counting != KernelCounters::Role::none) [[unlikely]]
      counters_->on_entry(called.counting, call);
    return;
  }
  const auto* code = called.returns_code ? static_cast<const uint32_t*>(call.functionReturnValue) : nullptr;
  const bool succeeded = code != nullptr && *code == CUDA_SUCCESS;
  if (called.role != LaunchAudit::Role::none) audit_.count_call(called.role, succeeded);
  if (called.read_arguments != nullptr && succeeded) [[unlikely]] {
    if (const CallInProgress* outermost = calls.in_progress(call.correlationId)) {
      called.read_arguments({collector_, cupti_, call, *outermost, called.per_thread_streams});
    }
  }
  calls.exit(collector_, call.correlationId, code != nullptr ? *code : schema::kAbsent);
}

void Tracer::on_other(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
    unified_memory_.start(false);
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    unified_memory_.start(true);
  } else if (domain == kStateDomain && id == kFatalError) {
    on_fatal_error(*static_cast<const StateNotification*>(data));
  }
}

void Tracer::on_fatal_error(const StateNotification& error) {
  if (has_failed_.exchange(true)) return;
  const std::string message = "CUPTI stopped tracing with " + cupti_.describe(error.result) + ": " +
                              (error.message != nullptr ? error.message : "no reason given") +
                              ". `warpsight doctor` checks whether it fits the driver and the GPU.";
  collector_.notice(schema::Severity::failure, "tracer-stopped", message);
  collector_.tell_launcher(handoff::News::not_tracing, message);
}

void Tracer::flush(bool force) {
  if (force && source_) source_->finish();
  if (force) audit_.close();
  if (force && sampler_) sampler_->finish();
  activity_.flush(force);
}

void Tracer::decode(BufferPool::Filled buffer, RowQueue& rows) { activity_.decode(buffer, decoder_, rows); }

void Tracer::conclude(bool all_buffers_returned) {
  sensors_.stop();
  audit_.report(collector_, all_buffers_returned);
}

// CUPTI is never finalised: that races with threads that are still inside it.
void Tracer::stop(bool exiting) {
  sensors_.stop();
  if (sampler_) sampler_->finish();
  if (exiting) return;
  // The program gets its speed back. Turning kernels off can deadlock before 13.0 Update 1, and switching the
  // tracing of whole graphs has crashed in it.
  for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (CUpti_CallbackId id = 1; id < kMostFunctions; ++id) {
      if (hook(domain, id).function.name != nullptr &&
          hook(domain, id).counting == KernelCounters::Role::none)
        cupti_.enable_callback(0, subscriber_, domain, id);
    }
  }
  if (cupti_.version < kCupti13_0_1 || collector_.options.whole_graphs) return;
  activity_.stop();
  if (collector_.options.unified_memory) cupti_.disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

Nanoseconds Tracer::read_clock() {
  uint64_t time = 0;
  instance_->cupti_.timestamp(&time);
  return time;
}

Status load_and_start(Collector& collector) {
  const std::optional<int> driver = loaded_driver_version();
  collector.set_property(schema::property::kVendor, "cuda");
  if (driver) collector.set_property(schema::property::kDriverVersion, std::to_string(*driver));
  const auto library = load_cupti(driver);
  if (!library) return library.error();
  collector.set_property(schema::property::kTracerPath, library->path);
  collector.set_property(schema::property::kTracerVersion, std::to_string(library->api_version));
  const auto functions = Functions::resolve(*library);
  if (!functions) return functions.error();

  std::string description =
      "CUPTI " + describe_api_version(library->api_version) + " (" + library->path + ")";
  if (driver) description += ", on a driver for CUDA " + describe_driver_version(*driver) + ",";
  // Never destroyed: CUPTI may call it until the process is gone.
  static auto* const tracer = new Tracer(collector, *functions);
  Status started = tracer->start(*library, description);
  if (started && collector.traces(Kind::alloc)) {
    collector.set_property(schema::property::kMemoryHints, schema::collection::kCollected);
  }
  if (started) collector.backend = tracer;
  return started;
}

}  // namespace

void start_tracing(Collector& collector) { start_backend(collector, load_and_start); }

}  // namespace warpsight::collector::cupti
