#include "collector/clients/clients.h"

namespace warpsight::collector {

void Clients::add(warpsight_client handle) {
  const std::lock_guard lock(mutex_);
  clients_.emplace(handle, Client{std::make_shared<Delivery>(hold_)});
  are_present_ = true;
}

void Clients::retire(warpsight_client handle) {
  const std::lock_guard lock(mutex_);
  Client& client = clients_.at(handle);
  client.has_retired = true;
  for (Spans& spans : client.spans) spans.close({clock_.now(), marks.highest()});
}

void Clients::remove(warpsight_client handle) {
  const std::lock_guard lock(mutex_);
  clients_.erase(handle);
  if (clients_.empty()) want_records_ = false;
}

std::shared_ptr<Delivery> Clients::find(warpsight_client handle) {
  const std::lock_guard lock(mutex_);
  const auto found = clients_.find(handle);
  return found != clients_.end() && !found->second.has_retired ? found->second.delivery : nullptr;
}

std::optional<u64> Clients::dropped(warpsight_client handle) {
  const std::lock_guard lock(mutex_);
  const auto found = clients_.find(handle);
  if (found == clients_.end()) return std::nullopt;
  return found->second.vendor_drops + found->second.delivery->dropped();
}

void Clients::set_enabled(warpsight_client handle, warpsight_kind kind, bool enabled) {
  const std::lock_guard lock(mutex_);
  Client& client = clients_.at(handle);
  const Spans::Moment now{clock_.now(), marks.highest()};
  if (!enabled) return client.spans[kind].close(now);
  client.spans[kind].open(now);
  want_records_ = client.has_enabled = true;
}

size_t Clients::count() {
  const std::lock_guard lock(mutex_);
  return clients_.size();
}

ClientKinds Clients::enabled_kinds() {
  ClientKinds kinds;
  for (const std::lock_guard lock(mutex_); const auto& [handle, client] : clients_) {
    for (size_t kind = 0; kind < kClientKinds; ++kind)
      kinds[kind] = kinds[kind] || client.spans[kind].is_open();
  }
  return kinds;
}

bool Clients::may_await_work() {
  const std::lock_guard lock(mutex_);
  return std::any_of(clients_.begin(), clients_.end(),
                     [](const auto& entry) { return entry.second.has_enabled && !entry.second.has_retired; });
}

bool Clients::is_for(const Client& client, const warpsight_record& record) const {
  // Work belongs to the time of its call, where that is known.
  const bool goes_by_call =
      record.kind <= WARPSIGHT_KIND_MEMSET && record.correlation_id != 0 && marks.highest() != 0;
  const auto is_covered = [&](warpsight_kind kind) {
    const Spans& spans = client.spans[kind];
    return goes_by_call ? record.correlation_id >= marks.lowest() && spans.covers_call(record.correlation_id)
                        : spans.covers_time(record.start);
  };
  if (record.kind > WARPSIGHT_KIND_CONCURRENT_KERNEL) return is_covered(record.kind);
  return is_covered(WARPSIGHT_KIND_CONCURRENT_KERNEL) || is_covered(WARPSIGHT_KIND_KERNEL);
}

void Clients::publish(std::span<const PublicRecord> records) {
  std::vector<const warpsight_record*> chosen;
  for (const std::lock_guard lock(mutex_); const auto& [handle, client] : clients_) {
    chosen.clear();
    for (const PublicRecord& record : records) {
      if (is_for(client, record.common)) chosen.push_back(&record.common);
    }
    if (!chosen.empty()) client.delivery->add(chosen);
  }
}

// Whose they would have been is not known.
void Clients::count_vendor_drops(u64 records) {
  if (records == 0) return;
  for (const std::lock_guard lock(mutex_); auto& [handle, client] : clients_) {
    if (client.has_enabled) client.vendor_drops += records;
  }
}

}  // namespace warpsight::collector
