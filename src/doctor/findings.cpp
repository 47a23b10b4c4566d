#include "doctor/findings.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpsight::doctor {
namespace {

using Findings = std::vector<Finding>;
using enum Severity;

void check_probe(const Machine& machine, Findings& findings) {
  for (const auto& [question, cause, started] : machine.probe_failures) {
    if (!started) {
      findings.push_back({problem, "no-probe", fmt::format("The probe {}.", cause),
                          "Unpack the whole package, or run scripts/build."});
      continue;
    }
    if (question == "musa") {
      findings.push_back({problem, "probe-failed", fmt::format("The probe {} while asking MUSA.", cause),
                          "See whether mthreads-gmi works. On a slow machine, give a longer --timeout."});
      continue;
    }
    const char* library = question == "nvml" ? "NVML" : question == "cupti" ? "CUPTI" : "the CUDA driver";
    const char* fix = question == "cupti" ? "Name another libcupti.so with WARPSIGHT_CUPTI_LIB."
                                          : "See whether nvidia-smi works, and look for NVRM lines in dmesg.";
    findings.push_back({question == "nvml" ? warning : problem, "probe-failed",
                        fmt::format("The probe {} while asking {}.", cause, library),
                        fmt::format("{} On a slow machine, give a longer --timeout.", fix)});
  }
}

const char* fix_missing_driver(const Facts& host) {
  if (host.flag("kernel_module") == true) {
    return "The driver's kernel module is loaded, so only its libraries are missing. Start a container with "
           "the GPUs passed in (docker run --gpus all), or add libcuda.so.1's folder to LD_LIBRARY_PATH.";
  }
  if (host.number("pci_gpus").value_or(0) > 0) {
    return "There is an NVIDIA GPU on the PCI bus. Install NVIDIA's driver, release 525 or later.";
  }
  return "No NVIDIA GPU shows on this machine. Record on one that has a GPU and a driver of release 525 or "
         "later; the recording can be read here.";
}

std::string fix_failed_start(const Facts& host, const std::string& error) {
  const auto is = [&](const char* code) { return error.find(code) != std::string::npos; };
  if (is("error 34")) {
    return fmt::format("{} is the toolkit's stub. Take its folder off LD_LIBRARY_PATH.",
                       host.text("driver_library").value_or("libcuda.so.1"));
  }
  if (const auto visible = host.text("visible_devices"); visible && (is("error 100") || is("error 101"))) {
    return fmt::format("CUDA_VISIBLE_DEVICES is '{}'. Unset it, or name a GPU that exists.", *visible);
  }
  if (is("error 802")) return "Start NVIDIA's fabric manager, in the same version as the driver.";
  if (is("error 803") || is("error 804")) {
    return "The driver's library and kernel module differ in version. Reboot if the driver was upgraded, and "
           "take any compat folder off LD_LIBRARY_PATH.";
  }
  return "See whether nvidia-smi works and whether this user can open /dev/nvidia*.";
}

void check_driver(const Facts& host, Findings& findings) {
  if (const auto error = host.error("driver_library")) {
    findings.push_back({problem, "no-driver", fmt::format("The CUDA driver cannot be loaded: {}.", *error),
                        fix_missing_driver(host)});
  }
  if (const auto error = host.error("devices"); error || host.number("devices") == 0) {
    findings.push_back({problem, "no-gpu",
                        fmt::format("CUDA has no GPU to use: {}.", error.value_or("it counts 0")),
                        fix_failed_start(host, error.value_or("error 100"))});
  }
  const auto driver = host.number("cuda_version"), toolkit = host.number("toolkit_version");
  if (driver && *driver < 12000) {
    findings.push_back({problem, "driver-too-old",
                        fmt::format("The driver supports only up to CUDA {}.", cuda_version_text(*driver)),
                        "Install a driver of release 525 or later."});
  } else if (driver && toolkit && *toolkit / 1000 > *driver / 1000) {
    findings.push_back({warning, "toolkit-too-new",
                        fmt::format("Programs built with the CUDA {} toolkit will not run on this driver.",
                                    cuda_version_text(*toolkit)),
                        fmt::format("Upgrade the driver, or build with a CUDA {} toolkit.", *driver / 1000)});
  }
  if (const auto error = host.error("nvml"); error && host.number("devices").value_or(0) > 0) {
    findings.push_back({warning, "no-nvml", fmt::format("NVML does not answer: {}.", *error),
                        "For clocks, temperature and PCIe, install the driver's libnvidia-ml.so.1. In a "
                        "container, add 'utility' to NVIDIA_DRIVER_CAPABILITIES."});
  }
}

// From the collector's own message, whose last sentence is the way out.
Finding cannot_trace(const char* code, const std::string& error) {
  const size_t end = std::min(error.rfind(". "), error.size());
  return {problem, code, fmt::format("Nothing can be traced: {}.", error.substr(0, end)),
          error.substr(std::min(end + 2, error.size()))};
}

void check_musa(const Facts& host, Findings& findings) {
  if (const auto error = host.error("collector")) {
    findings.push_back({problem, "no-collector", fmt::format("The collector is missing: {}.", *error),
                        "It is built against this machine's SDK: run scripts/build with MUSA_HOME set."});
  }
  if (const auto error = host.error("mupti_path")) findings.push_back(cannot_trace("no-mupti", *error));
  if (const auto error = host.error("driver_library")) {
    findings.push_back({problem, "no-driver", fmt::format("The MUSA driver cannot be loaded: {}.", *error),
                        "Install Moore Threads' driver, or add libmusa.so's folder to LD_LIBRARY_PATH."});
  }
  if (const auto error = host.error("devices"); error || host.number("devices") == 0) {
    findings.push_back({problem, "no-gpu",
                        fmt::format("MUSA has no GPU to use: {}.", error.value_or("it counts 0")),
                        "See whether mthreads-gmi works for this user."});
  }
  if (host.flag("mupti_callbacks") == false) {
    findings.push_back({warning, "no-callbacks", "This muPTI has no Callback API.",
                        "For source lines and allocations, use a newer SDK."});
  }
  if (const auto other = host.text("injection"); other && !other->ends_with("libwarpsight_mupti.so")) {
    findings.push_back(
        {warning, "other-profiler", fmt::format("MUSA_INJECTION64_PATH names {}.", *other),
         "A process can have only one profiler. Unset the variable, or run outside that tool."});
  }
}

void check_tracing(const Facts& host, Findings& findings) {
  if (const auto error = host.error("collector")) {
    findings.push_back(
        {problem, "no-collector", fmt::format("The collector is missing: {}.", *error),
         "Build where there is a CUDA 12 or 13 toolkit with CUPTI, or unpack a whole package."});
  }
  if (const auto error = host.error("cupti_path")) findings.push_back(cannot_trace("no-cupti", *error));
  if (const auto error = host.error("cupti_starts"); error && host.number("devices").value_or(0) > 0) {
    findings.push_back({problem, "cupti-refuses", fmt::format("CUPTI does not start: {}.", *error),
                        "Upgrade the driver, or set WARPSIGHT_CUPTI_LIB to the libcupti.so of a toolkit that "
                        "is no newer than the driver and knows the GPU."});
  }
  if (const auto other = host.text("injection"); other && !other->ends_with("libwarpsight_cupti.so")) {
    findings.push_back(
        {warning, "other-profiler", fmt::format("CUDA_INJECTION64_PATH names {}.", *other),
         "A process can have only one profiler. Unset the variable, or run outside that tool."});
  }
  if (host.flag("counters_permitted") == false) {
    findings.push_back(
        {warning, "counters-not-permitted",
         "This process may not read hardware counters; tracing needs none.",
         "Run with sudo, or start the container with --cap-add=SYS_ADMIN. To open them to all users, put "
         "'options nvidia NVreg_RestrictProfilingToAdminUsers=0' in a .conf file in the host's "
         "/etc/modprobe.d and reboot."});
  }
}

void check_gpu(const Facts& host, const Gpu& gpu, Findings& findings) {
  const auto warn = [&](const char* code, const std::string& fault, const char* fix) {
    findings.push_back({warning, code, fmt::format("{} {}.", gpu.label(), fault), fix});
  };
  // A GPU that CUDA does not show cannot spoil a recording.
  if (!gpu.text("device")) return;

  const auto major = gpu.number("capability_major"), minor = gpu.number("capability_minor");
  if (major && minor && *major * 10 + *minor < 75 && host.number("cupti_api_version").value_or(0) >= 130000) {
    warn("gpu-too-old", "is older than Turing, which CUPTI 13 needs",
         "Set WARPSIGHT_CUPTI_LIB to a libcupti.so.12.");
  }
  if (gpu.number("compute_mode") == 2) {
    warn("compute-prohibited", "is set to refuse all programs",
         "An administrator can allow them with nvidia-smi --compute-mode=DEFAULT.");
  }
  if (const auto processes = gpu.processes(); processes && !processes->empty()) {
    warn("gpu-shared",
         fmt::format("is in use by {} {}, whose work would lengthen kernels' times", processes->size(),
                     processes->size() == 1 ? "process" : "processes"),
         "Wait for the GPU to be free, or choose another with CUDA_VISIBLE_DEVICES.");
  }
  if (const auto causes = gpu.throttled_by(); causes && !causes->empty()) {
    warn("gpu-throttled", fmt::format("is throttled by {}", *causes),
         "Check cooling, power and clock settings with nvidia-smi -q -d PERFORMANCE,TEMPERATURE,POWER.");
  }
  // The generation is not judged, since an idle link steps it down.
  const auto width = gpu.number("pcie_width"), widest = gpu.number("max_pcie_width");
  if (width && widest && *width < *widest) {
    warn("pcie-narrow", fmt::format("uses {} of its {} PCIe lanes, which slows copies", *width, *widest),
         "Look again under load. If it stays so, reseat the card or move it to a wider slot.");
  }
  if (gpu.flag("mig") == true) {
    warn("mig", "is split by MIG, so counters of the units that its parts share are unavailable",
         "Tracing works. For every counter, use a whole GPU.");
  }
}

}  // namespace

Findings find_faults(const Machine& machine) {
  Findings findings;
  check_probe(machine, findings);
  if (machine.is_musa()) {
    check_musa(machine.host, findings);
  } else {
    check_driver(machine.host, findings);
    check_tracing(machine.host, findings);
    for (const Gpu& gpu : machine.gpus) check_gpu(machine.host, gpu, findings);
  }
  std::stable_partition(findings.begin(), findings.end(),
                        [](const Finding& f) { return f.severity == problem; });
  return findings;
}

}  // namespace warpsight::doctor
