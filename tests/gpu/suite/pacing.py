"""Tracing that goes on and off while the program works: --duty, and --paused with `start` and `stop`."""

import subprocess
import time

from .case import test
from .events import calls_by_name


def check_windows_are_whole(case):
    stats = case.stats()
    calls, totals = calls_by_name(stats["api_calls"]), stats["totals"]
    case.equal("kernels", totals["kernels"], calls["cudaLaunchKernel"])
    case.equal("copies", totals["copies"], calls["cudaMemcpyAsync"])
    case.equal("graphs", totals["graphs"], calls["cudaGraphLaunch"])
    case.check(stats["graphs"][0]["min_ns"] >= 150_000, f"a graph took {stats['graphs'][0]['min_ns']} ns")
    case.figure(f"{totals['kernels']} kernels; graphs of {stats['graphs'][0]['median_ns']} ns")
    return stats


@test("pacing.duty")
def duty(case):
    told = case.record(case.target("requests", 5), "--continuous", "--duty", "20ms/200ms").told[-1]
    estimates = check_windows_are_whole(case)["estimates"]
    share = estimates["graphs"] / told["requests"]
    case.figure(f"{estimates['windows']} windows estimate {share:.0%} of the requests")
    case.check(0.6 < share < 1.4, "the estimate is far off")


@test("pacing.paused")
def paused(case):
    def switch(printed, _session):
        if not printed:
            return False
        for verb in ["start", "stop"] * 3:
            subprocess.run(
                case.limited([case.warpsight, verb, case.recording]), capture_output=True, check=True
            )
            time.sleep(0.2)
        return True

    told = case.record(case.target("requests", 5), "--paused", watch=switch).told[-1]
    traced = check_windows_are_whole(case)["totals"]["graphs"]
    case.check(0 < traced < 0.8 * told["requests"], f"{traced} of {told['requests']} requests were traced")
