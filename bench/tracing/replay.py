"""Counters by replay, from the command to the table of values, beside Nsight Compute."""

import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from intervals import estimate, ratios
from tools import Tool, Tools, timed

HERE = Path(__file__).resolve().parent
METRICS = ",".join(
    [
        "dram__bytes_read.sum",
        "dram__bytes_write.sum",
        "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
        "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
        "sm__cycles_active.avg.pct_of_peak_sustained_elapsed",
        "sm__warps_active.avg.pct_of_peak_sustained_active",
        "smsp__inst_executed.sum",
        "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum",
    ]
)


@dataclass
class NcuRun:
    began: float  # the time of day
    seconds: float
    printed: str
    finished: bool

    def __str__(self) -> str:
        launches = self.printed.count("==PROF== Profiling")
        return (
            f"{'' if self.finished else 'stopped after '}{self.seconds:.2f} s, replaying {launches} launches"
        )


def run_ncu(ncu: Tool, words: list[str], limit: int) -> NcuRun:
    limit = min(limit, int(os.environ.get("NCU_SECONDS", limit)))
    began, start = time.time(), time.perf_counter()
    # A file, not a pipe: the target of a stopped ncu may hold it open for a while.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        status = subprocess.run(
            ncu.command(words, Path(), limit), stdout=log, stderr=log, check=False
        ).returncode
        seconds = time.perf_counter() - start
        log.seek(0)
        printed = log.read()
    if status != 0 and seconds < limit:
        raise RuntimeError(f"ncu failed:\n{printed[-2000:]}")
    return NcuRun(began, min(seconds, limit), printed, status == 0)


def race(tools: Tools, rounds: int, words: list[str], ours: Tool, ncu: Tool, enough: float) -> None:
    """ncu is stopped once it has taken `enough` times as long, so that the ratio is then a lower bound."""
    # Neither tool is to pay for reading the program from the disk.
    timed(tools.alone, words, Path())
    times: dict[str, list[float]] = {"no profiler": [], "warpsight": [], "ncu": []}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            recording = Path(scratch, "recording")
            times["no profiler"].append(timed(tools.alone, words, recording)[0])
            recorded = timed(ours, words, recording)[0]
            read, kernels = tools.kernels(recording)
        times["warpsight"].append(recorded + read)
        launches = sum(kernel["calls"] for kernel in kernels)
        replayed = launches - sum(kernel["timed"] for kernel in kernels)
        print(
            f"  warpsight: {recorded + read:.2f} s, replaying {replayed} of {launches} launches", flush=True
        )
        theirs = run_ncu(ncu, words, math.ceil(enough * (recorded + read)))
        times["ncu"].append(theirs.seconds)
        print(f"  ncu: {theirs}", flush=True)
    for name, values in times.items():
        print(f"  {name + ', s':16}{estimate(values, 2)}")
    print(f"  {'times faster':16}{estimate(ratios(times['ncu'], times['warpsight']), 1)}")


def replay(tools: Tools, rounds: int) -> None:
    print("8 metrics of the same 50 launches")
    ours = tools.record("warpsight", "--metrics", METRICS, "--all-launches")
    race(
        tools,
        rounds,
        [tools.copies, "50"],
        ours,
        tools.ncu("--metrics", METRICS, "--cache-control", "none"),
        10,
    )


def replay_torch(tools: Tools, rounds: int) -> None:
    print("8 metrics of a PyTorch training loop, with each tool's own choice of launches")
    words = [sys.executable, str(HERE / "torch_loop.py")]
    ours = tools.record("warpsight", "--metrics", METRICS)
    race(tools, rounds, words, ours, tools.ncu("--metrics", METRICS), 30.5)
