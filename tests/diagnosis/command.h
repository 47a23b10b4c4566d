#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "simulator.h"
#include "support/process.h"
#include "support/scratch.h"

// Runs `warpsight diagnose` as a user would.
namespace warpsight::testing {

using nlohmann::json;
using Words = std::vector<std::string>;

inline Outcome run_diagnose(Words words) {
  words.insert(words.begin(), {kWarpsight, "diagnose"});
  return run({words, {"COLUMNS="}});
}

inline json diagnose_file(const std::string& path, Words words = {}) {
  words.insert(words.end(), {path, "--format", "json"});
  const Outcome outcome = run_diagnose(words);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out);
}

inline json diagnose(const Trace& trace, Words words = {}) {
  const Scratch scratch;
  return diagnose_file(scratch.write("a.wst", trace.bytes()), std::move(words));
}

inline json diagnose(const Script& script, Words words = {}) {
  return diagnose(simulate(script), std::move(words));
}

inline std::string printed(const Script& script, Words words = {}) {
  const Scratch scratch;
  words.push_back(scratch.write("a.wst", simulate(script).bytes()));
  const Outcome outcome = run_diagnose(words);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

inline Words rules_of(const json& result) {
  Words rules;
  for (const json& finding : result.at("findings")) rules.push_back(finding.at("rule"));
  return rules;
}

inline double account(const json& result, const char* name) {
  return result.at("accounts").at(name).at("ns");
}

// The critical path's time in the kernel or call of that name, or in all parts of that kind.
inline double on_path(const json& result, const char* name) {
  double time = 0;
  for (const json& part : result.at("critical_path")) {
    if (part.at("kind") == name || (part.at("name") == name && part.at("kind") != "host_code"))
      time += part.at("ns").get<double>();
  }
  return time;
}

}  // namespace warpsight::testing
