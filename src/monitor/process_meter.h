#pragma once

#include <unordered_map>

#include "model/process.h"
#include "monitor/busy_union.h"
#include "monitor/ledger.h"
#include "schema/batch.h"
#include "schema/counters.h"

namespace warpsight::monitor {

// Turns the rows of one process into changes of series.
class ProcessMeter {
 public:
  // The texts of the current file. Those that are lost are left out.
  using Texts = std::map<schema::StringId, std::string>;
  using LookUp = std::function<Texts(std::set<schema::StringId>)>;

  ProcessMeter(Label job, Ledger& ledger, const Say& say)
      : job_(std::move(job)), ledger_(ledger), say_(say) {}

  // Empty for a table that no metric needs.
  static std::optional<schema::ColumnSet> columns_for(schema::Table table);

  void begin_file();
  // What came before that time was not read.
  void resume_at(u64 time) { resumed_at_ = time; }
  void add(const schema::Batch& batch, const LookUp& look_up);
  void count_loss(Metric metric, u64 count);
  // Hands all to the ledger, once the process has said who it is.
  void flush();
  // The file has its trailer.
  void end_file();

  const model::Process& process() const { return process_; }

 private:
  // A series without the labels of the process, whose properties may come after its first events.
  struct Key {
    Metric metric;
    u64 device = schema::kAbsent;
    std::array<Label, 3> labels;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): the compiler's own 0
  };
  // A replayed launch. Its kernel's row and its counters' come in either order.
  struct Replay {
    Label kernel;
    u64 device = schema::kAbsent;
    std::vector<std::pair<std::array<Label, 2>, double>> values;
  };

  void add_work(const schema::Batch& batch);
  void add_kernels(const schema::Batch& batch, const LookUp& look_up);
  void forget_kernel_names();
  void name_kernels(std::span<const u64> ids, const LookUp& look_up);
  void add_counters(const schema::Batch& batch, const LookUp& look_up);
  void match_replays();
  void add_samples(const schema::Batch& batch);
  void add_row(const schema::Batch& batch, size_t index);
  void add_texts(const schema::Batch& batch, const LookUp& look_up);
  void add_window(const schema::Window& window);
  void add_checkpoint(const schema::Checkpoint& checkpoint);
  void add_zeros();
  double duty_scale() const;
  void count(Metric metric, u64 device, u64 amount, const Label& label = {});

  Label job_;
  Ledger& ledger_;
  const Say& say_;
  model::Process process_;  // only its properties and devices
  bool is_introduced_ = false, needs_zeros_ = true;
  std::map<Key, double> pending_;
  std::unordered_map<u64, Label> kernel_names_;  // by string id
  std::map<u64, BusyUnion> busy_;                // by device
  std::map<u64, Replay> replays_;                // by correlation
  size_t kernel_name_bytes_ = 0;
  schema::Window last_window_;
  double periods_ = 0;  // that the closed windows stand for
  u64 resumed_at_ = 0, dropped_in_file_ = 0;
  std::optional<u64> notices_before_file_, last_notice_;
  Nanoseconds traced_ = 0;
};

}  // namespace warpsight::monitor
