// Writes the recording of web/test/odd.test.ts: hostile names, overlapping events, paging, windows and a
// loss. With an argument, the windows are those of --duty.

#include <cstdio>
#include <string>

#include "schema/unified_memory.h"
#include "support/recording.h"

namespace warpsight::testing {
namespace {

using namespace schema;

constexpr u64 kEpoch = Recording::kEpoch, kMs = kMillisecond, kBuffer = 0x7f0000000000;

void add_names(Recording& file) {
  const std::string markup = R"html(</script><img src="x" onerror="alert(1)"><!--)html";
  file.property(property::kCommand, markup + '\0');
  file.add(Device{.device = 0, .name = file.text(markup)});
  file.add(Thread{1, file.text(markup)});
  u64 id = 0;
  for (const std::string& name : {markup, std::string("\"quoted\" 'twice' `code` \\"),
                                  std::string("two\nlines"), std::string("\x1b[31mred"),
                                  std::string("bad\xff\xfe"
                                              "bytes"),
                                  std::string("=SUM(A1)"), std::string("__proto__")}) {
    const u64 start = ++id * kMs;
    file.range(name, start, start + 900'000);
    file.call("cudaLaunchKernel", start + 1000, start + 9000, id);
    file.kernel(name, start + 10'000, start + 800'000 - id * 1000, id);
  }
}

void add_overlaps(Recording& file) {
  for (u64 i = 0; i < 3; ++i) file.kernel("overlapping", (10 + i) * kMs, (14 + i) * kMs, kAbsent, 9);
}

void add_paging(Recording& file) {
  for (const auto key : {property::kMigrations, property::kGpuFaults})
    file.property(key, collection::kCollected);
  file.add(GpuFault{kEpoch + 10 * kMs, kEpoch + 11 * kMs, 0, kBuffer, 5, Access::read});
  u64 i = 0;
  for (const auto cause :
       {MigrationCause::page_fault, MigrationCause::speculation, MigrationCause::user_prefetch}) {
    ++i;
    file.add(Migration{kEpoch + (10 + i) * kMs, kEpoch + (11 + i) * kMs, 0, kBuffer + i * kMiB, kMiB,
                       MigrationDirection::host_to_device, cause});
  }
}

}  // namespace
}  // namespace warpsight::testing

int main(int words, char**) try {
  using namespace warpsight::testing;
  Recording file;
  if (words > 1) {
    file.property(warpsight::schema::property::kVendor, "cuda");
    file.property(warpsight::schema::property::kDutyTraced, std::to_string(8 * kMs));
    file.property(warpsight::schema::property::kDutyPeriod, std::to_string(10 * kMs));
  }
  add_names(file);
  add_overlaps(file);
  add_paging(file);
  file.add(warpsight::schema::Window{kEpoch, kEpoch + 8 * kMs});
  file.add(warpsight::schema::Window{kEpoch + 10 * kMs, kEpoch + 17 * kMs});
  file.add(warpsight::schema::Checkpoint{kEpoch + 17 * kMs, kEpoch + 17 * kMs, 3});
  const std::string& bytes = file.finish();
  return std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() ? 0 : 1;
} catch (...) {
  return 1;
}
