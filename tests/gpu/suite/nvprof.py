"""`warpsight nvprof`, read as scripts read nvprof."""

import csv
import re

from .case import test


def printed(case, label, *flags):
    outcome = case.run(label, [case.warpsight, "nvprof", *flags, *case.target("counters", 256)])
    case.equal(f"{label}: the program's result", outcome.told, [{"count": 5}])
    case.equal(f"{label}: warnings", re.findall(r"Warning.*", outcome.err), [])
    return outcome.err


def rows(text):
    return list(csv.DictReader(line for line in text.splitlines() if line and not line.startswith("==")))


def expect(case, text, pattern):
    case.check(re.search(pattern, text, re.MULTILINE), f"no line is like {pattern}")


@test("nvprof.timeline")
def timeline(case):
    summary = printed(case, "summary")
    expect(case, summary, r"^==(\d+)== NVPROF is profiling process \1, command: .* counters 256$")
    expect(case, summary, r"^.{16} +[\d.]+% +[\d.]+us +5( +[\d.]+[nu]s){3}  count_up$")
    expect(case, summary, r" 15( +\S+){3}  cudaLaunchKernel$")
    trace = rows(printed(case, "trace", "--print-gpu-trace", "--csv", "-u", "us"))
    case.equal("units", [trace[0]["Start"], trace[0]["Size"]], ["us", "MB"])
    copies = [(row["Grid X"], row["Block X"]) for row in trace if row["Name"] == "copy_all"]
    case.equal("launches of copy_all", copies, [("65536", "256")] * 2)
    case.equal("the first operation", [trace[1]["Name"], trace[1]["Size"]], ["[CUDA memset]", "256.000000"])


@test("nvprof.counters", alone=True)
def counters(case):
    flags = ["--events", "warps_launched", "--kernels", "threads_|copy_all", "--metrics"]
    table = printed(case, "table", *flags, "warp_execution_efficiency,dram_utilization")
    expect(case, table, r"Kernel: count_up\n +5 +warps_launched +1 +1 +1 +5$")
    expect(case, table, r"Kernel: threads_24\n +1 +warp_execution_efficiency .* 75.00%$")
    expect(case, table, r"^ +2 +dram_utilization .* (High \([789]\)|Max \(10\))$")
    case.equal("kernels with metrics", table.split("Metric result:")[-1].count("Kernel:"), 4)
    found = rows(printed(case, "csv", "--csv", "--kernels", "::copy_all:2", "-m", "global_load_requests"))
    case.equal(
        "the second copy",
        [(row["Kernel"], row["Invocations"], row["Avg"]) for row in found],
        [("copy_all", "1", str(65536 * 8))],
    )
