// Prints every activity record of axpy on ten streams, with the C API and buffers of its own.

#include <atomic>
#include <chrono>
#include <cinttypes>
#include <set>
#include <thread>

#include "axpy.h"

namespace {

struct Trace {
  uint64_t origin = 0;
  int kernels = 0, copies = 0;
  std::set<uint32_t> kernel_streams;

  double microseconds(uint64_t time) const {
    return time == 0 ? 0 : static_cast<double>(time - origin) / 1e3;
  }
};

void print(Trace& trace, const warpsight_record& record) {
  std::printf("%12.3f us %10.3f us  #%-4" PRIu64 " ", trace.microseconds(record.start),
              static_cast<double>(record.end - record.start) / 1e3, record.correlation_id);
  if (const auto* kernel = warpsight::as_kernel(record)) {
    ++trace.kernels;
    trace.kernel_streams.insert(kernel->stream_id);
    std::printf("kernel %s <<<%u, %u>>> on stream %u, %u registers, queued at %.3f, submitted at %.3f\n",
                kernel->name, kernel->grid_x, kernel->block_x, kernel->stream_id,
                kernel->registers_per_thread, trace.microseconds(kernel->queued),
                trace.microseconds(kernel->submitted));
  } else if (const auto* copy = warpsight::as_memcpy(record)) {
    ++trace.copies;
    std::printf("copy of %" PRIu64 " bytes to the %s\n", copy->bytes,
                copy->copy_kind == WARPSIGHT_COPY_DTOH ? "host" : "device");
  } else if (const auto* memset = warpsight::as_memset(record)) {
    std::printf("memset of %" PRIu64 " bytes to %u\n", memset->bytes, memset->value);
  } else if (const auto* call = warpsight::as_api(record)) {
    std::printf("%s %s\n", record.kind == WARPSIGHT_KIND_DRIVER_API ? "driver" : "runtime", call->name);
  } else if (const auto* wait = warpsight::as_synchronization(record)) {
    std::printf("wait in context %u\n", wait->context_id);
  }
}

void on_requested(void*, uint8_t** buffer, size_t* size) {
  *size = 2560;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
}

void on_completed(void* trace, uint8_t* buffer, size_t, size_t valid_size) {
  for (const warpsight_record* record = nullptr;
       warpsight_activity_next_record(buffer, valid_size, &record) == WARPSIGHT_SUCCESS;)
    print(*static_cast<Trace*>(trace), *record);
  std::free(buffer);
}

}  // namespace

int main() {
  Trace trace;
  warpsight_client client = 0;
  CHECK(warpsight_initialize(&client));
  CHECK(warpsight_get_timestamp(client, &trace.origin));
  CHECK(warpsight_activity_set_buffer_callbacks(client, on_requested, on_completed, &trace));
  if (warpsight_activity_enable_latency_timestamps(client) != WARPSIGHT_SUCCESS)
    std::fprintf(stderr, "No queued and submitted times: %s\n", warpsight_last_error());
  for (const warpsight_kind kind :
       {WARPSIGHT_KIND_DRIVER_API, WARPSIGHT_KIND_RUNTIME_API, WARPSIGHT_KIND_MEMCPY, WARPSIGHT_KIND_MEMSET,
        WARPSIGHT_KIND_KERNEL, WARPSIGHT_KIND_CONCURRENT_KERNEL, WARPSIGHT_KIND_SYNCHRONIZATION})
    CHECK(warpsight_activity_enable(client, kind));

  std::atomic<bool> is_done{false};
  std::thread flusher([&] {
    while (!is_done) {
      CHECK(warpsight_activity_flush(client, WARPSIGHT_FLUSH_COMPLETED));
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
    }
  });
  run_axpy(10);
  CHECK(GPU(DeviceReset)());
  is_done = true;
  flusher.join();

  uint64_t dropped = 0;
  CHECK(warpsight_activity_flush(client, WARPSIGHT_FLUSH_FORCED));
  CHECK(warpsight_activity_get_dropped(client, &dropped));
  CHECK(warpsight_finalize(client));
  std::printf("%d kernels on %zu streams, %d copies, %" PRIu64 " dropped\n", trace.kernels,
              trace.kernel_streams.size(), trace.copies, dropped);
}
