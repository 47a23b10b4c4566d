#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/walk.h"

namespace warpsight::page {

// What items of one sort have in common.
struct Label {
  std::string kind;  // chooses the colour
  std::string name, note;
};

// Numbers one process's labels from 0.
class Labels {
 public:
  Labels(const model::Process& process, analysis::NameTables& names) : process_(process), names_(names) {}

  // Those that `of_work` reads.
  static schema::ColumnSet kernel_columns();

  u64 of(const std::string& kind, const std::string& name, const std::string& note = "");
  u64 of_work(const analysis::Work& work, analysis::Row row);
  u64 of_call(const analysis::Event& call, analysis::Row row);
  u64 of_range(const schema::Range& range);

  std::vector<Label> take();

 private:
  u64 of_kernel(analysis::NameTables::Index name, analysis::Row row);

  const model::Process& process_;
  analysis::NameTables& names_;
  std::vector<Label> labels_;
  std::map<std::array<std::string, 3>, u64> numbers_;
  std::map<std::array<u64, 9>, u64> launches_;
  std::vector<std::string> demangled_;
  analysis::IdCache<u64> calls_;
  // By name and kind. They get their names at the end, folded as in `stats`.
  std::map<std::pair<analysis::NameTables::Index, std::string_view>, u64> ranges_;
};

}  // namespace warpsight::page
