#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace warpsight::doctor {

// Values by the keys that the probe uses, and for a missing value the reason.
class Facts {
 public:
  void set(const std::string& key, std::string value) { values_[key] = std::move(value); }
  void set_error(const std::string& key, std::string reason) { set(key + ".error", std::move(reason)); }

  std::optional<std::string> text(const std::string& key) const;
  std::optional<u64> number(const std::string& key) const;
  std::optional<bool> flag(const std::string& key) const;
  std::optional<std::string> error(const std::string& key) const { return text(key + ".error"); }

 private:
  std::map<std::string, std::string> values_;
};

struct GpuProcess {
  u64 pid = 0;
  std::optional<u64> memory_bytes;
};

struct Gpu : Facts {
  std::optional<std::vector<GpuProcess>> processes() const;
  // What holds the clocks down, idleness aside; "" if nothing does.
  std::optional<std::string> throttled_by() const;
  // "hmm", "ats" or "none": how kernels reach memory from plain malloc.
  std::optional<std::string> system_memory_access() const;
  std::optional<std::string> compute_capability() const;
  // "GPU 0" by CUDA's numbering, or the UUID of one that CUDA does not show.
  std::string label() const;
};

struct ProbeFailure {
  std::string question;
  std::string cause;  // completes "The probe ..."
  bool started = true;
};

struct Machine {
  Facts host;
  std::vector<Gpu> gpus;
  std::vector<ProbeFailure> probe_failures;

  bool is_musa() const { return host.text("musa_home").has_value(); }
  // Takes in a probe's output. A record without its end is ignored.
  void add_answers(std::string_view output);
};

// "13.0" for 13000.
std::string cuda_version_text(u64 version);

}  // namespace warpsight::doctor
