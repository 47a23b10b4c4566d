#include "diagnosis/ranking.h"

#include "diagnosis/rules.h"

namespace warpsight::diagnosis {
namespace {

// Each costs a replay.
constexpr size_t kMostSuspectsOfRule = 6;

class Judge {
 public:
  Judge(const Case& run, Time unprofiled) : run_(run), unprofiled_(unprofiled) {}

  Time saving_of(const std::vector<const Fix*>& fixes) const {
    return std::max<Time>(unprofiled_ - replay(run_.program, run_.costs, fixes), 0);
  }

  Suspects try_rule(const Rule& rule) const {
    Suspects suspects = rule.find(run_);
    std::stable_sort(suspects.begin(), suspects.end(),
                     [](const Suspect& a, const Suspect& b) { return a.at_stake > b.at_stake; });
    const size_t tried = std::min(suspects.size(), kMostSuspectsOfRule);
    bool any_notable = false;
    for (size_t i = 0; i < tried; ++i) {
      suspects[i].finding.saving = saving_of({&suspects[i].fix});
      any_notable |= is_notable(suspects[i].finding);
    }
    // Small losses at many places, or waits that each hide behind the others.
    if (!any_notable && suspects.size() > 1 && rule.sites_add_up) {
      Suspect joint = join(suspects);
      joint.finding.saving = saving_of({&joint.fix});
      if (is_notable(joint.finding)) suspects = {std::move(joint)};
    }
    suspects.resize(std::min(suspects.size(), tried));
    std::erase_if(suspects, [](const Suspect& suspect) { return suspect.finding.saving == 0; });
    for (Suspect& suspect : suspects) suspect.finding.rule = rule.name;
    std::stable_sort(suspects.begin(), suspects.end(),
                     [](const Suspect& a, const Suspect& b) { return a.finding.saving > b.finding.saving; });
    return suspects;
  }

  bool is_notable(const Finding& finding) const { return finding.is_notable(run_.program.wall); }

 private:
  static Suspect join(const Suspects& suspects) {
    Suspect joint{suspects.front().finding};
    for (const Suspect& suspect : suspects)
      joint.fix.insert(joint.fix.end(), suspect.fix.begin(), suspect.fix.end());
    sort_changes(joint.fix);
    joint.finding.evidence +=
        fmt::format(" The saving is for this and {} like it together.",
                    analysis::counted(suspects.size() - 1, "more place", "more places"));
    return joint;
  }

  const Case& run_;
  Time unprofiled_;
};

}  // namespace

Ranking rank_findings(const Case& run, Time unprofiled) {
  const Judge judge(run, unprofiled);
  std::array<Suspects, kRules.size()> by_rule;
  model::run_in_parallel(kRules.size(), [&](size_t i) { by_rule[i] = judge.try_rule(kRules[i]); });

  Ranking ranking;
  std::vector<const Fix*> applied;
  const Finding* largest = nullptr;
  for (Suspects& suspects : by_rule) {
    for (auto& [finding, fix, at_stake] : suspects) {
      if (judge.is_notable(finding)) {
        applied.push_back(&fix);
        const Time together = largest == nullptr ? finding.saving : judge.saving_of(applied);
        if (largest != nullptr && 4 * (together - ranking.combined_saving) < finding.saving) {
          finding.covered_by = largest->rule;
          applied.pop_back();
        } else {
          ranking.combined_saving = std::max(together, finding.saving);
          if (largest == nullptr || finding.saving > largest->saving) largest = &finding;
        }
      }
      ranking.findings.push_back(finding);
    }
  }
  std::stable_sort(ranking.findings.begin(), ranking.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.saving > b.saving; });
  return ranking;
}

}  // namespace warpsight::diagnosis
