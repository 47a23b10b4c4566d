#include "gpu.h"

#include <algorithm>
#include <cmath>

namespace warpsight::testing {

using schema::StreamKind;

Gpu::Gpu(const Script& script)
    : kinds_(script.streams),
      first_on_second_device_(script.first_on_second_device),
      queues_(script.streams.size() + 1) {
  kinds_.insert(kinds_.begin(), StreamKind::legacy_default);
}

size_t Gpu::submit(u64 stream, Item item, u64 now) {
  for (const size_t earlier : ahead_of(stream)) item.after.push_back(earlier);
  item.stream = stream;
  item.arrives = item.unit == Unit::none ? now : now + kLatency;
  queues_[stream].push_back(last_[stream] = items_.size());
  items_.push_back(item);
  return items_.size() - 1;
}

bool Gpu::has_ended(const Items& items) const {
  return std::all_of(items.begin(), items.end(), [&](size_t item) { return items_[item].end != kNever; });
}

Gpu::Items Gpu::ahead_of(u64 stream) const {
  Items items;
  for (const auto& [other, item] : last_) {
    const bool barrier =
        std::min(stream, other) == 0 && kinds_[std::max(stream, other)] == StreamKind::blocking;
    if (other == stream || (barrier && device_of(other) == device_of(stream))) items.push_back(item);
  }
  return items;
}

Gpu::Items Gpu::last_in(u64 stream) const {
  return last_.contains(stream) ? Items{last_.at(stream)} : Items();
}

Gpu::Items Gpu::last_on_device(u64 device) const {
  Items items;
  for (const auto& [stream, item] : last_) {
    if (device_of(stream) == device) items.push_back(item);
  }
  return items;
}

u64 Gpu::ready_time(const Item& item) const {
  if (!has_ended(item.after)) return kNever;
  u64 time = item.arrives;
  for (const size_t earlier : item.after)
    time = std::max(time, items_[earlier].end + (item.unit == Unit::none ? 0 : kSpacing));
  return time;
}

bool Gpu::admit(u64 now, u64& next) {
  for (std::deque<size_t>& queue : queues_) {
    if (queue.empty()) continue;
    Item& item = items_[queue.front()];
    if (const u64 time = ready_time(item); time > now) {
      next = std::min(next, time);
      continue;
    }
    if (item.unit == Unit::none) {
      item.start = item.end = now;
    } else {
      ready_.push_back(queue.front());
    }
    queue.pop_front();
    return true;
  }
  return false;
}

u64 Gpu::settle(u64 now) {
  std::erase_if(ready_, [&](size_t index) {
    if (items_[index].left >= 0.5) return false;
    items_[index].end = now;
    return true;
  });
  u64 next = kNever;
  while (admit(now, next)) next = kNever;

  std::map<std::pair<u64, Unit>, u64> taken;
  for (const size_t index : ready_) {
    Item& item = items_[index];
    u64& used = taken[{device_of(item.stream), item.unit}];
    item.has = std::min(item.wants, kMultiprocessors - used);
    used += item.has;
    if (item.has == 0) continue;
    item.start = std::min(item.start, now);
    const double time = item.left * static_cast<double>(item.wants) / static_cast<double>(item.has);
    next = std::min(next, now + static_cast<u64>(std::ceil(time)));
  }
  return next;
}

void Gpu::advance(u64 time) {
  for (const size_t index : ready_) {
    Item& item = items_[index];
    item.left -= static_cast<double>(time * item.has) / static_cast<double>(item.wants);
  }
}

}  // namespace warpsight::testing
