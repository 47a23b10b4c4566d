"""`warpsight kernels` against the CUDA occupancy API, known operation counts and Nsight Compute's verdicts."""

import json
import re
import shutil

from .case import Skipped, test

THREADS, ROUNDS = 4096 * 256, 2048
OPERATIONS = {
    "in_fp32": ("flop_count_sp", 2 * THREADS * ROUNDS),
    "in_fp64": ("flop_count_dp", 2 * THREADS * ROUNDS),
    "on_tensor_cores": ("flop_count_tensor_fp16", 2 * 16**3 * (THREADS // 32) * ROUNDS),
}


def report_of(case):
    printed = case.run("kernels", [case.warpsight, "kernels", "--format", "json", case.recording]).out
    return json.loads(printed)


@test("kernels.occupancy")
def occupancy(case):
    expected = {line["grid"]: line["blocks"] for line in case.record(case.target("occupancy")).told}
    shapes = {shape["grid_x"]: shape for shape in report_of(case)["shapes"]}
    for grid, blocks in expected.items():
        case.equal(f"blocks of launch {grid}", shapes[grid]["blocks_per_multiprocessor"], blocks)
    limits = {shape["occupancy_limit"] for shape in shapes.values()}
    case.equal("limits met", limits, {"none", "block_size", "registers", "shared_memory"})
    case.figure(f"{len(expected)} launch shapes")


def verdicts_of_ncu(case):
    if not shutil.which("ncu") and not case.options.recheck:
        raise Skipped("there is no ncu")
    options = ["--clock-control", "none", "--cache-control", "none", "--section", "SpeedOfLight"]
    options += ["--launch-skip", "6", "--launch-count", "6"]
    parts = re.split(r"^  (\w+) \(\d+, .*$", case.run("ncu", ["ncu", *options, *case.target("roofline")]).out, flags=re.M)
    verdicts = {}
    for name, part in zip(parts[1::2], parts[2::2], strict=True):
        text = " ".join(part.split())
        compute, memory = (float(re.search(rf"{side} Throughput % ([\d.]+)", text)[1]) for side in (r"\(SM\)", "Memory"))
        higher = "compute" if compute >= memory else "memory"
        verdicts[name] = "grid" if "grid is too small" in text else "latency" if "latency issues" in text else higher
    return verdicts


@test("kernels.roofline", alone=True)
def roofline(case):
    case.record(case.target("roofline"), "--metrics", "roofline")
    kernels = {kernel["name"]: kernel for kernel in report_of(case)["kernels"]}
    for name, (metric, count) in OPERATIONS.items():
        found = {key: values["avg"] for key, values in kernels[name]["metrics"].items()}
        case.equal(f"{name} {metric}", found[metric], count)
        case.check(30 < found["flop_of_peak"] <= 100, f"{name} is at {found['flop_of_peak']}% of its peak")
        case.figure(f"{name} {found['flop_throughput'] / 1e12:.1f} TFLOP/s, {found['flop_of_peak']:.0f}%")
    for name, kernel in kernels.items():
        least, took = kernel["metrics"]["least_time"]["avg"], kernel["total_ns"] / kernel["timed"]
        case.check(least <= took, f"{name} took {took} ns, less than its least time of {least}")
    bounds = {name: kernel["bound"] for name, kernel in kernels.items()}
    case.equal("bounds", bounds, verdicts_of_ncu(case))
    case.figure(" ".join(sorted(bounds.values())))
