#include "diagnosis/reading.h"

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <numeric>

namespace warpsight::diagnosis {
namespace {

using schema::kAbsent;

// Work without a call goes with the last call before it that keeps its stream in order.
void adopt_orphans(Program& program, bool begins_midway) {
  std::vector<u64> leading(program.lanes.size());
  std::vector<Index> next_call(program.lanes.size(), kNone);
  auto latest = static_cast<Index>(program.calls.size() - 1);
  for (auto op = program.ops.rbegin(); op != program.ops.rend(); ++op) {
    while (latest > 0 && program.calls[latest].start > op->start) --latest;
    if (op->call == kNone) {
      op->call = std::min(latest, next_call[op->lane]);
      op->flags |= Op::kOrphan;
      ++leading[op->lane];
    } else {
      program.missing.calls += std::exchange(leading[op->lane], 0);
    }
    next_call[op->lane] = op->call;
  }
  // Work that was already queued when the user's window began has not lost its call.
  if (!begins_midway)
    program.missing.calls = std::accumulate(leading.begin(), leading.end(), program.missing.calls);
}

// Each pass over the ops costs a trip to memory, so those that are seldom needed are skipped.
void join_work(Reading& reading) {
  Program& program = reading.program;
  bool has_orphans = false, has_graphs = false;
  for (size_t i = 0; i < program.ops.size(); ++i) {
    Op& op = program.ops[i];
    op.call = reading.correlations.find(reading.op_correlations[i]);
    // Ids that were reused, or a clock that was stepped.
    if (op.call != kNone && program.calls[op.call].start > op.start + 100 * kMs) op.call = kNone;
    has_orphans |= op.call == kNone;
  }
  reading.op_correlations = std::vector<u64>();
  if (reading.window.to < reading.work_window.to) {
    const Time end = reading.time_of(reading.window.to);
    std::erase_if(program.ops, [&](const Op& op) { return op.call == kNone && op.start >= end; });
  }
  if (has_orphans) adopt_orphans(program, reading.filter.window.from > 0 || reading.filter.range);
  for (auto i = static_cast<Index>(program.ops.size()); i-- > 0;) {
    Op& op = program.ops[i];
    Call& call = program.calls[op.call];
    op.next = std::exchange(call.first_op, i);
    if (call.action == Action::launch_graph && !op.has(Op::kOrphan)) op.flags |= Op::kInGraph;
    has_graphs |= op.has(Op::kInGraph);
    program.wall = std::max(program.wall, op.end);
  }
  if (!has_graphs) return;
  // A graph's nodes may name the driver's own streams.
  for (Op& op : program.ops) {
    const Op& first = program.ops[program.calls[op.call].first_op];
    if (op.has(Op::kInGraph) && first.has(Op::kInGraph)) op.lane = first.lane;
  }
}

void apply_work_filter(Reading& reading) {
  const analysis::Filter& filter = reading.filter;
  Program& program = reading.program;
  if (!filter.kernel && filter.devices.empty()) return;
  for (Call& call : program.calls) {
    const Op* op = program.op_of(call);
    const bool selected = op == nullptr
                              ? !filter.kernel
                              : reading.selected_op_names[op->name] &&
                                    filter.takes_device(program.devices[program.lanes[op->lane].device].id);
    if (!selected) call.flags |= Call::kUnselected;
  }
}

// From the first start to the last end of the ranges of that name.
model::TimeWindow span_of_range(Reading& reading, const std::string& name) {
  const auto texts = reading.program.source->open();
  analysis::IdCache<bool> is_named;
  model::TimeWindow span{kAbsent, 0};
  reading.for_each_row({{schema::Table::range, columns_of(&schema::Range::name)}}, {0, reading.window.to},
                       [&](const schema::Batch& batch, size_t i) {
                         const u64 id = batch[&schema::Range::name][i];
                         if (!is_named.get(id, 0, [&] { return texts->text(schema::StringId{id}) == name; }))
                           return;
                         span = {std::min(span.from, batch[&schema::Range::start][i]),
                                 std::max(span.to, batch[&schema::Range::end][i])};
                       });
  return span;
}

// From the start of the capture window with the most calls to the start of the next.
model::TimeWindow busiest_window(const model::Source& source, model::TimeWindow within) {
  const std::vector<schema::Window>& windows = source.process.windows;
  std::vector<u64> calls(windows.size());
  for (const model::Block& block : source.blocks) {
    const auto after = std::partition_point(windows.begin(), windows.end(), [&](const schema::Window& one) {
      return one.start <= block.earliest;
    });
    if (block.table == schema::Table::call && after != windows.begin() && block.latest >= within.from &&
        block.earliest < within.to)
      calls[static_cast<size_t>(after - windows.begin()) - 1] += block.rows;
  }
  const auto most = std::max_element(calls.rbegin(), calls.rend());
  if (most == calls.rend() || *most == 0) return {};
  const auto next = static_cast<size_t>(calls.rend() - most);
  return {windows[next - 1].start, next < windows.size() ? windows[next].start : kAbsent};
}

model::TimeWindow find_window(Reading& reading, u64 origin) {
  const model::Source& source = *reading.program.source;
  const model::TimeWindow asked = reading.filter.window;
  model::TimeWindow& window = reading.window;
  window = {std::max(origin + asked.from, source.process.began),
            asked.to == kAbsent ? kAbsent : origin + asked.to};
  const auto narrow = [&](model::TimeWindow other) {
    window = {std::max(window.from, other.from), std::min(window.to, other.to)};
  };
  // Other tools count from the program's start, even where they began to trace much later.
  if (const u64 first = model::first_event_time(source);
      first != kAbsent && source.process.text(schema::property::kImportedFrom))
    narrow({first, kAbsent});
  // A replay drains the GPU and takes many times a launch's time, so only what follows the last is real.
  for (const model::Block& block : source.blocks) {
    if (block.table == schema::Table::counter) narrow({block.latest + 1, kAbsent});
  }
  if (!source.process.windows.empty()) narrow({source.process.windows.front().start, kAbsent});
  // Such windows open and close in the middle of the work, and nothing links one to the next.
  if (source.process.is_paced()) narrow(busiest_window(source, window));
  for (const model::Cut& cut : source.defects.cuts) {
    if (!cut.between_windows && cut.complete_until) narrow({0, *cut.complete_until});
  }
  const u64 last_work = window.to;
  if (reading.filter.range) narrow(span_of_range(reading, *reading.filter.range));
  reading.work_window = {window.from, last_work};
  return window;
}

// The time between two capture windows is no host code.
void mark_uncaptured_gaps(Reading& reading) {
  std::vector<Call>& calls = reading.program.calls;
  for (const schema::Window& window : reading.program.source->process.windows) {
    if (window.start <= reading.window.from) continue;
    const Time opened = reading.time_of(window.start);
    std::vector<bool> resumed(reading.program.threads.size());
    size_t left = resumed.size() - 1;
    auto call =
        std::partition_point(calls.begin(), calls.end(), [&](const Call& c) { return c.start < opened; });
    for (; call != calls.end() && left > 0 && reading.program.zero + call->start < window.end; ++call) {
      if (resumed[call->thread]) continue;
      resumed[call->thread] = true;
      --left;
      call->flags |= Call::kDoubtful;
    }
  }
}

}  // namespace

void ask_for_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = 2 * kMiB;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    ::madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void Correlations::add(u64 correlation, Index call) {
  if (correlation != kAbsent) entries_.emplace_back(correlation, call);
}

void Correlations::sort() {
  // Threads take their ids a little out of turn, so most entries have not far to go.
  size_t moves_left = 8 * entries_.size();
  for (size_t i = 1; i < entries_.size(); ++i) {
    for (size_t at = i; at > 0 && entries_[at] < entries_[at - 1]; --at) {
      if (moves_left-- == 0) return std::sort(entries_.begin(), entries_.end());
      std::swap(entries_[at], entries_[at - 1]);
    }
  }
}

Index Correlations::find(u64 correlation) {
  if (entries_.empty()) return kNone;
  // Ids count up, so the distance between two is that of their entries unless some calls have no row.
  for (const size_t near : {last_found_ + (correlation - entries_[last_found_].first), last_found_ + 1}) {
    if (near < entries_.size() && entries_[near].first == correlation)
      return entries_[last_found_ = near].second;
  }
  const auto found = std::lower_bound(entries_.begin(), entries_.end(), std::pair(correlation, Index{0}));
  if (found == entries_.end() || found->first != correlation) return kNone;
  last_found_ = static_cast<size_t>(found - entries_.begin());
  return found->second;
}

Index Reading::thread_of(u64 id) {
  return threads.of(id, 0, [&] { program.threads.push_back({id}); });
}

Index Reading::device_of(u64 id) {
  return devices.of(id, 0, [&] {
    const auto& known = program.source->process.devices;
    const u64 units = known.contains(id) ? known.at(id).row.multiprocessors : kAbsent;
    program.devices.push_back({id, units == kAbsent ? 0 : units});
  });
}

Index Reading::lane_of(u64 stream, u64 context, u64 device) {
  const model::Process& process = program.source->process;
  // A row that names no device means the stream that is known by that id.
  if (device == kAbsent) {
    for (const Device& candidate : program.devices) {
      if (const auto lane = lanes.find(stream, candidate.id)) return *lane;
    }
    if (!program.devices.empty()) device = program.devices.front().id;
  }
  return lanes.of(stream, device, [&] {
    Lane lane{.stream = stream, .device = device_of(device)};
    if (const auto known = process.streams.find(stream); known != process.streams.end()) {
      if (known->second.kind != schema::StreamKind::absent) lane.kind = known->second.kind;
      if (context == kAbsent) context = known->second.context;
    }
    if (const auto known = process.contexts.find(context);
        known != process.contexts.end() && known->second.default_stream == stream) {
      lane.kind = schema::StreamKind::legacy_default;
    }
    lane.context = contexts.of(context);
    program.lanes.push_back(lane);
  });
}

u64 Reading::count_rows(const std::vector<model::Wanted>& tables) const {
  u64 rows = 0;
  for (const model::Block& block : program.source->blocks) {
    const bool wanted =
        std::any_of(tables.begin(), tables.end(), [&](auto& one) { return one.table == block.table; });
    if (wanted && block.latest >= window.from && block.earliest < window.to) rows += block.rows;
  }
  return rows;
}

Program read_program(const model::Source& source, const analysis::Filter& filter, u64 origin,
                     model::Progress* progress) {
  Program program{.source = &source};
  Reading reading{program, filter, progress};
  program.zero = find_window(reading, origin).from;
  program.sites.emplace_back();
  program.calls.push_back({.thread = static_cast<std::uint16_t>(reading.thread_of(kAbsent - 1))});
  program.call_names.emplace_back("(start)");
  if (reading.window.from >= reading.window.to) return program;

  SiteTable sites(program);
  model::run_in_parallel(2,
                         [&](size_t task) { task == 0 ? read_calls(reading, sites) : read_work(reading); });
  join_work(reading);
  read_targets(reading);
  read_ranges(reading);
  read_samples(reading, sites);
  read_pauses(reading);
  sites.place_the_rest();
  program.contexts = reading.contexts.size();
  program.missing.invalid_timestamps = reading.invalid_timestamps;
  program.missing.lost_rows = reading.lost_rows;
  program.missing.records = reading.invalid_timestamps + reading.lost_rows + source.defects.dropped_records;
  align_clocks(program);
  mark_doubts(reading);
  mark_uncaptured_gaps(reading);
  apply_work_filter(reading);

  return program;
}

}  // namespace warpsight::diagnosis
