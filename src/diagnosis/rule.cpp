#include "diagnosis/rule.h"

#include <bit>
#include <utility>

namespace warpsight::diagnosis {

void Occurrences::add(const Program& program, Index call, Time stake) {
  sites.add(program.calls[call].site, std::max<Time>(stake, 1));
  first = std::min(first, call);
  last = count++ == 0 ? call : std::max(last, call);
  if (std::has_single_bit(count)) example = std::exchange(next_example, call);
  at_stake += stake;
}

Suspect Occurrences::accuse(const Program& program, Finding words) {
  sort_changes(fix);
  if (!words.call_site) words.call_site = site(program).place;
  words.occurrences = count;
  words.first = program.calls[first].start;
  const auto end_of = [&](const Call& call) {
    const Op* op = program.op_of(call);
    return std::max(call.end, op != nullptr ? op->end : 0);
  };
  words.last = end_of(program.calls[last]);
  const Index index = count < 4 ? next_example : example;
  const Call& shown = program.calls[index];
  const Op* work = words.kernel ? program.op_of(shown) : nullptr;
  const bool is_gap = std::any_of(fix.begin(), fix.end(), [&](const Change& one) {
    return one.call == index && one.edit == Edit::shorten_gap && one.amount > 0;
  });
  words.example_start = work != nullptr ? work->start : shown.start - (is_gap ? shown.gap : 0);
  words.example_end = is_gap ? shown.start : end_of(shown);
  return {std::move(words), std::move(fix), at_stake};
}

Index last_launch(const Program& program) {
  for (auto index = static_cast<Index>(program.calls.size()); index-- > 0;) {
    if (const Op* op = program.op_of(program.calls[index]); op != nullptr && op->computes()) return index;
  }
  return 0;
}

}  // namespace warpsight::diagnosis
