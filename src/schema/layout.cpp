#include "schema/layout.h"

#include <cstring>
#include <vector>

#include "schema/counters.h"
#include "schema/events.h"
#include "schema/facts.h"
#include "schema/unified_memory.h"

namespace warpsight::schema {
namespace {

template <RowType Row>
Layout describe(ColumnSet strings = 0, ColumnSet near_start = 0) {
  static_assert(kColumnCount<Row> <= 64, "a ColumnSet has 64 bits");
  static constexpr Row kDefaults{};
  Layout layout{
      Row::kTable, kColumnCount<Row>, &kDefaults, Row::kTable >= Table::property, false, false, strings,
      0,           near_start};
  if constexpr (requires { &Row::start; }) {
    static_assert(offsetof(Row, start) == 0);
    layout.has_start = true;
    layout.rising |= columns_of(&Row::start);
  }
  if constexpr (requires { &Row::end; }) {
    static_assert(offsetof(Row, end) == sizeof(u64));
    layout.has_end = true;
    layout.near_start |= columns_of(&Row::end);
  }
  if constexpr (requires { &Row::correlation; }) layout.rising |= columns_of(&Row::correlation);
  if constexpr (requires { &Row::event_generation; }) layout.rising |= columns_of(&Row::event_generation);
  return layout;
}

std::vector<Layout> describe_all() {
  const ColumnSet range_strings = columns_of(&Range::name, &Range::domain);
  return {
      describe<Kernel>(columns_of(&Kernel::name), columns_of(&Kernel::queued, &Kernel::submitted)),
      describe<Copy>(),
      describe<Memset>(),
      describe<GraphRun>(),
      describe<Call>(columns_of(&Call::name)),
      describe<Sync>(),
      describe<EventRecord>(),
      describe<Allocation>(columns_of(&Allocation::name)),
      describe<Range>(range_strings),
      describe<Overhead>(),
      describe<DeviceSample>(),
      describe<Migration>(),
      describe<GpuFault>(),
      describe<CpuFault>(),
      describe<PageEvent>(),
      describe<MemoryHint>(),
      describe<HostSample>(),
      describe<Counter>(columns_of(&Counter::metric, &Counter::unit)),
      describe<CounterSample>(),
      describe<PcSample>(columns_of(&PcSample::function, &PcSample::reason)),
      describe<Property>(columns_of(&Property::key, &Property::value)),
      describe<Device>(columns_of(&Device::name, &Device::uuid)),
      describe<Context>(),
      describe<Stream>(),
      describe<Thread>(columns_of(&Thread::name)),
      describe<LongRange>(range_strings << 1),
      describe<Window>(),
      describe<ClockReading>(),
      describe<Notice>(columns_of(&Notice::code, &Notice::message)),
      describe<Checkpoint>(),
      describe<Frame>(columns_of(&Frame::function, &Frame::file, &Frame::module, &Frame::build_id)),
  };
}

}  // namespace

u64 Layout::default_value(size_t column) const {
  u64 value = 0;
  std::memcpy(&value, static_cast<const char*>(defaults) + column * sizeof(u64), sizeof value);
  return value;
}

const Layout* find_layout(Table table) {
  // Never destroyed: the collector writes its last rows while the target exits.
  static const auto* const layouts = new std::vector<Layout>(describe_all());
  for (const Layout& layout : *layouts) {
    if (layout.table == table) return &layout;
  }
  return nullptr;
}

}  // namespace warpsight::schema
