"""Counters by replay, from the command to the table of values, beside Nsight Compute."""

import sys
import tempfile
from pathlib import Path

from intervals import estimate, ratios
from tools import Tools, ncu_rows, timed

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


def compare(tools: Tools, rounds: int, words: list[str], ours: list[str], theirs: list[str]) -> None:
    warpsight = tools.record("warpsight", "--metrics", METRICS, *ours)
    ncu = tools.ncu("--metrics", METRICS, *theirs)
    # Neither tool is to pay for reading the program from the disk.
    timed(tools.alone, words, Path())
    times: dict[str, list[float]] = {"no profiler": [], "warpsight": [], "ncu": []}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            recording = Path(scratch, "recording")
            times["no profiler"].append(timed(tools.alone, words, recording)[0])
            recorded = timed(warpsight, words, recording)[0]
            read, kernels = tools.kernels(recording)
            times["warpsight"].append(recorded + read)
            replayed = sum(kernel["calls"] - kernel["timed"] for kernel in kernels)
            print(f"round: warpsight {recorded + read:.2f} s, {replayed} launches", file=sys.stderr, flush=True)
            seconds, printed = timed(ncu, words, recording)
            times["ncu"].append(seconds)
            launches = len({row["ID"] for row in ncu_rows(printed)})
            print(f"round: ncu {seconds:.2f} s, {launches} launches", file=sys.stderr, flush=True)
    for name, values in times.items():
        print(f"  {name + ', s':16}{estimate(values, 2)}")
    print(f"  {'times faster':16}{estimate(ratios(times['ncu'], times['warpsight']), 1)}")


def replay(tools: Tools, rounds: int) -> None:
    print("8 metrics of the same 50 launches")
    compare(tools, rounds, [tools.copies, "50"], ["--all-launches"], ["--cache-control", "none"])


def replay_torch(tools: Tools, rounds: int) -> None:
    print("8 metrics of a PyTorch training loop, with each tool's own choice of launches")
    compare(tools, rounds, [sys.executable, str(HERE / "torch_loop.py")], [], [])
