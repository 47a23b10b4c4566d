#include "diagnosis/rule.h"

namespace warpsight::diagnosis {

void Occurrences::add(const Program& program, Index call, Time stake) {
  sites.add(program.calls[call].site, std::max<Time>(stake, 1));
  first = std::min(first, call);
  last = count++ == 0 ? call : std::max(last, call);
  at_stake += stake;
}

Suspect Occurrences::accuse(const Program& program, Finding words) {
  sort_changes(fix);
  if (!words.call_site) words.call_site = site(program).place;
  words.occurrences = count;
  words.first = program.calls[first].start;
  const Op* op = program.op_of(program.calls[last]);
  words.last = std::max(program.calls[last].end, op != nullptr ? op->end : 0);
  return {std::move(words), std::move(fix), at_stake};
}

Index last_launch(const Program& program) {
  for (auto index = static_cast<Index>(program.calls.size()); index-- > 0;) {
    if (const Op* op = program.op_of(program.calls[index]); op != nullptr && op->computes()) return index;
  }
  return 0;
}

}  // namespace warpsight::diagnosis
