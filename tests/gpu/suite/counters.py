"""Hardware counters, against known answers and against Nsight Compute."""

import csv
import json
import math
import re
import shutil

from .case import Skipped, test

MIB = 1 << 20
# By kernel and metric: the answer, and the share by which it may be off.
KNOWN = {
    "two_loads": {"global_load_requests": (8, 0), "global_store_requests": (4, 0), "flop_count_sp": (128, 0)},
    "threads_24": {"warp_execution_efficiency": (75, 0), "warp_nonpred_execution_efficiency": (75, 0)},
    "threads_16": {"warp_execution_efficiency": (50, 0)},
    "threads_12": {"warp_execution_efficiency": (37.5, 0)},
    "even_odd": {"branch_efficiency": (100, 0)},
    "copy_all": {
        "dram_read_bytes": (256 * MIB, 0.02),
        "dram_write_bytes": (256 * MIB, 0.02),
        "gld_transactions_per_request": (16, 0),
        "gld_efficiency": (100, 0),
        "inst_executed_surface_loads": (0, 0),
    },
    "shared_half": {
        "shared_load_transactions": (4096 * 8 * 64, 0.02),
        "flop_count_hp_fma": (4096 * 256 * 64, 0),
    },
}
# By nvprof's name: what ncu calls it, and the factor between them.
SCALED = {
    "achieved_occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active", 0.01),
    "sm_efficiency": ("sm__cycles_active.avg.pct_of_peak_sustained_elapsed", 1),
}


def measure(case, command, metrics, *options):
    """Returns the target's outcome, and the kernels by name."""
    outcome = case.record(command, "--metrics", metrics, *options)
    printed = case.run("kernels", [case.warpsight, "kernels", "--format", "json", case.recording]).out
    report = json.loads(printed)
    case.check(report["quality"]["complete"], f"not complete: {report['quality']}")
    return outcome, {kernel["name"]: kernel for kernel in report["kernels"]}


def averages(kernel):
    return {name: values["avg"] for name, values in kernel["metrics"].items() if values["method"] == "replay"}


def is_near(value, expected, share):
    return value is not None and math.isclose(value, expected, rel_tol=max(share, 1e-6))


@test("counters.known", alone=True)
def known_answers(case):
    outcome, kernels = measure(case, case.target("counters", 256), "all")
    case.equal("the program's result", outcome.told, [{"count": 5}])
    case.equal(
        "launches of count_up",
        [kernels["count_up"][key] for key in ("measured", "timed", "calls")],
        [2, 2, 5],
    )
    for name, answers in KNOWN.items():
        found = averages(kernels[name])
        for metric, (answer, share) in answers.items():
            case.check(
                is_near(found.get(metric), answer, share),
                f"{name} {metric}: {found.get(metric)}, not {answer}",
            )
    copy = averages(kernels["copy_all"])
    unoptimised = averages(kernels["even_odd_debug"])["branch_efficiency"]
    case.check(unoptimised < 100, "a branch that -G keeps is 100% efficient")
    case.check(copy["l2_tex_read_hit_rate"] < 2, f"the copy hits L2: {copy['l2_tex_read_hit_rate']}")
    case.figure(f"branch_efficiency with -G is {unoptimised:.1f}%")
    case.check(averages(kernels["diverges"])["branch_efficiency"] < 100, "a divergent loop is 100% efficient")
    case.check(0.5 < copy["achieved_occupancy"] <= 1, f"occupancy {copy['achieved_occupancy']}")
    read, written = copy["dram_read_bytes"], copy["dram_write_bytes"]
    case.figure(f"{len(copy)} metrics; the copy read {read} and wrote {written} bytes")


@test("counters.units", alone=True)
def units_and_scopes(case):
    """The metrics for which the catalogue departs from NVIDIA's mapping."""
    outcome, kernels = measure(case, case.target("counter_units"), "all")
    gpu = outcome.told[0]
    warps, reread = 1024 * 8, 100 * MIB
    one_of_all = 100 / gpu["multiprocessors"]
    one_block = 1024 / gpu["threads"]
    # The least and the most. A rate is multiplied by the duration, which another pass measured.
    bounds = {
        "predicated": {
            "warp_execution_efficiency": (99.5, 100),
            "warp_nonpred_execution_efficiency": (50, 52),
        },
        "one_warp": {"sm_efficiency": (0.95 * one_of_all, one_of_all)},
        "one_block": {
            "achieved_occupancy": (0.5 * one_block, one_block),
            "ipc": (1.9, 4),
            "issued_ipc": (1.9, 4),
            "single_precision_fu_utilization": (9, 10),
            "half_precision_fu_utilization": (0, 1),
        },
        "only_halves": {"half_precision_fu_utilization": (5, 10)},
        "reread_l1": {"global_hit_rate": (98.5, 99.5)},
        "reread_l2": {
            "l2_tex_read_hit_rate": (98.5, 100),
            "l2_tex_hit_rate": (98.5, 100),
            "l2_tex_read_throughput": (0.9 * reread, 1.1 * reread),
            "l2_read_throughput": (0.9 * reread, 1.1 * reread),
        },
        "local_stores": {"local_store_throughput": (0.9 * reread, 1.1 * reread)},
        "shared_stores": {
            "shared_load_throughput": (9.5 * reread, 10.5 * reread),
            "shared_store_throughput": (9.5 * reread, 10.5 * reread),
        },
        "shared_atomics": {
            "inst_executed_shared_atomics": (warps, warps),
            "inst_executed_surface_loads": (0, 0),
        },
        "from_host": {"sysmem_read_bytes": (MIB, MIB), "sysmem_read_throughput": (0.8 * MIB, 1.2 * MIB)},
        "to_host": {
            "sysmem_write_bytes": (MIB, MIB),
            "sysmem_write_throughput": (0.8 * MIB, 1.2 * MIB),
            "l2_tex_write_throughput": (0.8 * MIB, 1.2 * MIB),
        },
    }
    for name, metrics in bounds.items():
        found = averages(kernels[name])
        for metric, (least, most) in metrics.items():
            value = found[metric] * (found["duration"] / 1e9 if metric.endswith("throughput") else 1)
            case.check(least <= value <= most, f"{name} {metric}: {value}, not {least} to {most}")
    case.figure(f"{sum(map(len, bounds.values()))} known answers")


def read_with_ncu(case, command, names):
    """The last launch of each kernel."""
    if not shutil.which("ncu") and not case.options.recheck:
        raise Skipped("there is no ncu")
    options = ["--clock-control", "none", "--cache-control", "none", "--csv", "--print-units", "base"]
    printed = case.run("ncu", ["ncu", *options, "--metrics", ",".join(names), *command]).out
    values = {}
    for row in csv.DictReader(line for line in printed.splitlines() if line.startswith('"')):
        if row["Metric Value"] != "n/a":
            values[row["Kernel Name"], row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    return values


@test("counters.beside_ncu", alone=True)
def beside_ncu(case):
    groups = "memory,cache,texture,multiprocessor,instruction"
    printed = case.run("metrics", [case.warpsight, "metrics", "--format", "json", groups]).out
    listed = json.loads(printed)["metrics"]
    names = sorted({name for metric in listed for name in re.findall(r"\w+__[\w.]+", metric["formula"])})
    # Up to half of L2 is still unwritten when a kernel ends, and the tools treat L2 differently.
    command = case.target("counters", 1024)
    _, kernels = measure(case, command, ",".join([*names, *SCALED]), "--all-launches")
    theirs = read_with_ncu(case, command, names)
    for kernel in kernels:
        for name, (theirs_name, scale) in SCALED.items():
            theirs[kernel, name] = theirs[kernel, theirs_name] * scale

    compared = set()
    for kernel in ("copy_all", "shared_half"):
        for name, ours in averages(kernels[kernel]).items():
            is_exact = name.endswith(".sum") and ("inst_executed" in name or "_requests_" in name)
            # What a kernel hardly uses is mostly the traffic of others, and ncu prints two decimals.
            is_small = theirs[kernel, name] < (
                1e5
                if name.endswith(".sum")
                else 1e10
                if "per_second" in name
                else 10
                if "stalled" in name
                else 1
            )
            if is_exact or name in SCALED or not is_small:
                compared.add(name)
                share = 0 if is_exact else 0.05
                case.check(
                    is_near(ours, theirs[kernel, name], share),
                    f"{kernel} {name}: {ours}, ncu {theirs[kernel, name]}",
                )
    case.figure(f"{len(compared)} metrics compared")
    case.check(len(compared) >= 40, "too few metrics were compared")


@test("counters.threads_and_streams", alone=True)
def threads_and_streams(case):
    _, kernels = measure(
        case, case.example("complex_target"), "inst_executed,dram_read_bytes", "--all-launches"
    )
    case.equal(
        "measured",
        [kernel["measured"] for kernel in kernels.values()],
        [kernel["calls"] for kernel in kernels.values()],
    )
    case.figure(f"{sum(kernel['measured'] for kernel in kernels.values())} launches")


@test("counters.paths", alone=True)
def launch_paths(case):
    _, kernels = measure(case, case.target("paths"), "warps_launched")
    unmeasured = {name: kernel["not_measured"] for name, kernel in kernels.items() if not kernel["measured"]}
    case.check(all("graphs" in reason for reason in unmeasured.values()), f"not measured: {unmeasured}")
    case.figure(f"{len(kernels) - len(unmeasured)} of {len(kernels)} paths")


@test("counters.injection", alone=True)
def injection(case):
    library = case.options.prefix / "lib/libinjection.so"
    environment = {"CUDA_INJECTION64_PATH": str(library), "INJECTION_KERNEL_COUNT": "5"}
    outcome = case.run("simple", case.example("simple_target"), environment=environment)
    case.equal(
        "sessions",
        re.findall(r"Session (\d+), context \d+: (\d+) kernel", outcome.out),
        [("1", "5"), ("2", "5"), ("3", "2")],
    )
    case.equal("values", len(re.findall(r"sm__cycles_elapsed.avg  \d", outcome.out)), 12)
    case.equal("warnings", outcome.err, "")
    outcome = case.run("complex", case.example("complex_target"), environment=environment)
    case.figure(f"{len(re.findall(r'^  Kernel ', outcome.out, re.MULTILINE))} kernels of complex_target")
    case.check("Session 2" in outcome.out, "complex_target filled no session")
    case.equal("warnings on complex_target", outcome.err, "")
