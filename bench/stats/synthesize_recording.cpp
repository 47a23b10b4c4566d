// Writes a made-up recording of any size, to measure the readers where there is no GPU.

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <map>
#include <random>

#include "base/file.h"
#include "format/writer.h"
#include "schema/facts.h"

namespace warpsight {
namespace {

using namespace schema;

constexpr const char* kUsage =
    "usage: synthesize_recording FOLDER LAUNCHES [threads=1] [ranks=1] [kernels=40] [step=0] [numbered=0]\n"
    "                            [streams=1]\n"
    "  LAUNCHES  in each rank\n"
    "  step      a range around each so many launches of a thread, with a copy and a wait at its end\n"
    "  numbered  1 gives each range a name of its own\n"
    "  streams   of each thread. It moves on after ten launches, and the next stream waits for an event\n";
constexpr u64 kEpoch = 1'700'000'000 * kSecond;
// About as many records as the vendor delivers in one buffer.
constexpr size_t kLaunchesInBuffer = 4096;
constexpr u64 kLaunchesInStream = 10;
constexpr size_t kLaunchesBetweenCheckpoints = 32 * kLaunchesInBuffer;

struct Shape {
  u64 launches = 0, threads = 1, ranks = 1, kernels = 40, step = 0, numbered = 0, streams = 1;
};

// Threads launch kernels on streams of their own. Each thread's records reach the file in blocks.
class Program {
 public:
  Program(const Shape& shape, u64 rank, format::Writer& writer)
      : shape_(shape), writer_(writer), random_(rank), threads_(shape.threads) {
    const std::map<std::string_view, std::string> properties{
        {property::kHost, "node" + std::to_string(rank / 8)},
        {property::kPid, std::to_string(1000 + rank)},
        {property::kCommand, "synthetic"},
        {property::kRank, std::to_string(rank)},
        {property::kWorldSize, std::to_string(shape.ranks)},
        {property::kVendor, "cuda"}};
    for (const auto& [key, value] : properties) writer_.add(Property{define(key), define(value)});
    writer_.add(
        Device{.device = 0, .name = define("Made-up GPU"), .uuid = define("GPU-" + std::to_string(rank))});
    for (u64 k = 0; k < shape.kernels; ++k)
      kernel_names_.push_back(define("_Z6kernelILi" + std::to_string(k) + "EEvPf"));
  }

  Status run() {
    for (u64 launch = 1; launch <= shape_.launches; ++launch) {
      const auto next = std::min_element(threads_.begin(), threads_.end(),
                                         [](const Caller& a, const Caller& b) { return a.now < b.now; });
      launch_kernel(*next, static_cast<u64>(next - threads_.begin()));
      if (next->kernels.size() == kLaunchesInBuffer) deliver(*next);
      if (launch % kLaunchesBetweenCheckpoints != 0) continue;
      for (Caller& thread : threads_) deliver(thread);
      writer_.add(Checkpoint{next->now, next->now - kMillisecond, 0});
      if (Status flushed = writer_.flush(); !flushed) return flushed;
    }
    for (Caller& thread : threads_) deliver(thread);
    return writer_.finish();
  }

 private:
  struct Caller {
    u64 now = kEpoch, stream_free = 0, launches = 0, step_start = kEpoch, turn = 0;
    std::vector<Call> calls;
    std::vector<Kernel> kernels;
  };

  StringId define(std::string_view text) {
    writer_.define(StringId{strings_}, text);
    return StringId{strings_++};
  }

  // Within a fifth of the typical time, and now and then ten times as long.
  u64 jitter(u64 typical) {
    const u64 bits = random_();
    return (typical * 9 / 10 + (bits >> 16) % (typical / 5 + 1)) * (bits % 256 == 0 ? 10 : 1);
  }

  Call& call(Caller& thread, u64 index, StringId name, u64 length) {
    const u64 start = thread.now + jitter(400);
    thread.now = start + length;
    return thread.calls.emplace_back(
        Call{start, thread.now, 2000 + index, ++correlation_, name, ApiLayer::runtime, 0});
  }

  void launch_kernel(Caller& thread, u64 index) {
    const u64 which = thread.launches++ % shape_.kernels;
    const Call& launch = call(thread, index, launch_name_, jitter(3500));
    const u64 start = std::max(launch.start + jitter(5000), thread.stream_free + 800);
    thread.stream_free = start + jitter(1200 + which % 40 * 60);
    thread.kernels.push_back({.start = start,
                              .end = thread.stream_free,
                              .device = 0,
                              .context = 1,
                              .stream = stream_of(thread, index),
                              .correlation = correlation_,
                              .name = kernel_names_[which],
                              .grid_x = 1 + which,
                              .grid_y = 1,
                              .grid_z = 1,
                              .block_x = 256,
                              .block_y = 1,
                              .block_z = 1,
                              .registers = 16 + which % 4 * 8});
    if (shape_.step != 0 && thread.launches % shape_.step == 0) end_step(thread, index);
    if (shape_.streams > 1 && thread.launches % kLaunchesInStream == 0) change_stream(thread, index);
  }

  u64 stream_of(const Caller& thread, u64 index) const {
    return 7 + index * shape_.streams + thread.turn % shape_.streams;
  }

  void change_stream(Caller& thread, u64 index) {
    const u64 recorded = call(thread, index, record_name_, jitter(900)).start;
    writer_.add(EventRecord{recorded, 1, stream_of(thread, index), correlation_, index, ++thread.turn});
    const u64 ordered = call(thread, index, order_name_, jitter(700)).start;
    writer_.add(Sync{ordered, thread.now, 1, stream_of(thread, index), correlation_,
                     SyncKind::stream_waits_event, index, thread.turn});
  }

  void end_step(Caller& thread, u64 index) {
    const u64 start = std::max(thread.now, thread.stream_free) + 3000;
    thread.stream_free = start + jitter(2500);
    call(thread, index, copy_name_, thread.stream_free + 2000 - thread.now);
    writer_.add(Copy{start, thread.stream_free, 0, 1, stream_of(thread, index), correlation_, 16 * kKiB,
                     Direction::device_to_host, MemoryKind::device, MemoryKind::pageable});
    const StringId name = shape_.numbered != 0 ? define("step " + std::to_string(correlation_)) : step_name_;
    writer_.add(Range{.start = thread.step_start,
                      .end = thread.now,
                      .thread = 2000 + index,
                      .name = name,
                      .kind = RangeKind::nested});
    thread.step_start = thread.now + 100;
  }

  void deliver(Caller& thread) {
    writer_.add_rows(Table::call, thread.calls.data(), thread.calls.size());
    writer_.add_rows(Table::kernel, thread.kernels.data(), thread.kernels.size());
    thread.calls.clear();
    thread.kernels.clear();
  }

  const Shape& shape_;
  format::Writer& writer_;
  std::mt19937_64 random_;
  std::vector<Caller> threads_;
  u64 strings_ = 0, correlation_ = 0;
  std::vector<StringId> kernel_names_;
  StringId launch_name_ = define("cudaLaunchKernel_v7000"), copy_name_ = define("cudaMemcpy_v3020"),
           step_name_ = define("step"), record_name_ = define("cudaEventRecord_v3020"),
           order_name_ = define("cudaStreamWaitEvent_v3020");
};

bool parse_number(std::string_view text, u64& into) {
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), into);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size();
}

bool parse_shape(const std::vector<std::string_view>& words, Shape& shape) {
  const std::map<std::string_view, u64*> settings{{"threads", &shape.threads},   {"ranks", &shape.ranks},
                                                  {"kernels", &shape.kernels},   {"step", &shape.step},
                                                  {"numbered", &shape.numbered}, {"streams", &shape.streams}};
  if (words.size() < 2 || !parse_number(words[1], shape.launches)) return false;
  for (size_t i = 2; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    const auto setting = settings.find(words[i].substr(0, equals));
    if (setting == settings.end() || !parse_number(words[i].substr(equals + 1), *setting->second))
      return false;
  }
  return shape.threads > 0 && shape.ranks > 0 && shape.kernels > 0 && shape.streams > 0;
}

Status write_recording(const std::string& folder, const Shape& shape) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  const format::Id run = format::random_id();
  for (u64 rank = 0; rank < shape.ranks; ++rank) {
    const std::string path = folder + "/rank" + std::to_string(rank) + ".wst";
    const auto file = File::open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (!file) return Error{path + ": " + file.error().message};
    format::Writer writer({run, format::random_id(), 0, kEpoch},
                          [&](std::string_view bytes) { return file->write(bytes); });
    if (const Status written = Program(shape, rank, writer).run(); !written) {
      return Error{path + ": " + written.error().message};
    }
  }
  return {};
}

}  // namespace
}  // namespace warpsight

int main(int argc, char** argv) try {
  warpsight::Shape shape;
  if (!warpsight::parse_shape({argv + 1, argv + argc}, shape)) {
    std::fputs(warpsight::kUsage, stderr);
    return 2;
  }
  const warpsight::Status written = warpsight::write_recording(argv[1], shape);
  if (!written) std::fprintf(stderr, "cannot write %s\n", written.error().message.c_str());
  return written ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
