"""What the modes for long jobs cost, and whether their memory stays flat, over three minutes."""

import contextlib
import random
import statistics
import sys
import time
from pathlib import Path

from intervals import estimate, ratios
from tools import Tools
from turns import PAUSE_S, Server, serving

HERE = Path(__file__).resolve().parent
SLICES, SLICE_S = 10, 18


def one_slice(askers: list[tuple[Server, str]], until: float) -> list[float]:
    times: list[list[float]] = [[] for _ in askers]
    while time.monotonic() < until:
        for index in random.sample(range(len(askers)), len(askers)):
            time.sleep(PAUSE_S)
            server, request = askers[index]
            times[index].append(server.ask(request))
    return [statistics.fmean(values) for values in times]


def lasting(tools: Tools, _rounds: int) -> None:
    """Each baseline runs twice, which shows how far processes differ by themselves."""
    continuous = tools.record("--continuous", "--continuous")
    stepping = [tools.sampler, tools.warpsight, tools.warpsight, continuous, tools.alone, tools.alone]
    with contextlib.ExitStack() as stack:
        steps = stack.enter_context(serving(stepping, [sys.executable, str(HERE / "torch_step.py")]))
        graphs = stack.enter_context(serving(stepping[3:], [tools.launches, "serve"]))
        askers = [(server, "step 5") for server in steps] + [(server, "graph 40000") for server in graphs]
        for server, request in askers * 2:
            server.ask(request)
        print("Seconds; ms a step; ns a graph's kernel; resident MiB with --sample-counters and --continuous")
        began, rows = time.monotonic(), []
        for done in range(1, SLICES + 1):
            rows.append(one_slice(askers, began + done * SLICE_S))
            cells = [ns / 1e6 for ns in rows[-1][: len(steps)]] + rows[-1][len(steps) :]
            cells += [steps[index].ask("resident") for index in (0, 3)]
            print(f"{done * SLICE_S:4}", *(f"{cell:8.2f}" for cell in cells), flush=True)

    columns = [list(column) for column in zip(*rows, strict=True)]
    labels = ["PyTorch, --sample-counters over record", "PyTorch, --continuous", "Graphs, --continuous"]
    print("The ratio, and that of the baseline's two processes")
    for label, first in zip(labels, (0, 3, 6), strict=True):
        ours, one, other = columns[first : first + 3]
        baseline = [statistics.fmean(pair) for pair in zip(one, other, strict=True)]
        print(f"  {label:42}{estimate(ratios(ours, baseline), 3):18}{estimate(ratios(one, other), 3)}")
