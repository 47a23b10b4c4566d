#pragma once

#include <warpsight/warpsight.h>

// What libwarpsight calls in a collector, which may be of another release. Functions are only ever appended.
extern "C" {

struct WarpsightFunctions {
  size_t size;
  const char* (*last_error)();
  // `is_injected` says that the driver would start this collector by itself, to record the whole process.
  warpsight_result (*initialize)(warpsight_client* client, int is_injected);
  decltype(&warpsight_finalize) finalize;
  decltype(&warpsight_get_timestamp) get_timestamp;
  decltype(&warpsight_activity_set_record_callback) set_record_callback;
  decltype(&warpsight_activity_set_buffer_callbacks) set_buffer_callbacks;
  warpsight_result (*enable_kind)(warpsight_client client, warpsight_kind kind, int enable);
  decltype(&warpsight_activity_enable_latency_timestamps) enable_latency_timestamps;
  decltype(&warpsight_activity_flush) flush;
  decltype(&warpsight_activity_get_dropped) get_dropped;
  decltype(&warpsight_subscribe) subscribe;
  decltype(&warpsight_unsubscribe) unsubscribe;
  decltype(&warpsight_enable_call) enable_call;
  decltype(&warpsight_recording_start) recording_start;
  decltype(&warpsight_recording_stop) recording_stop;
};

// The type of the export WarpsightGetFunctions.
using WarpsightGetFunctionsFunction = const WarpsightFunctions*();
}
