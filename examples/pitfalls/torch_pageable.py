"""Batches go to the GPU from ordinary memory, at the speed of the CPU, and the host waits for each.

The fix: pinned batches (DataLoader's pin_memory=True) and non_blocking=True.
"""

import torch
from run_forms import Run, run_forms


def evaluate(run: Run) -> None:
    torch.set_grad_enabled(False)
    rows, width = run["batch"], run["width"]
    batches = [torch.full((rows, width), value) for value in (0.25, 0.75)]
    weights = torch.randn(width, device="cuda")
    totals = torch.zeros(rows, device="cuda")
    totals += torch.zeros(rows, width, device="cuda") @ weights  # warms up
    totals.sum()

    run.start()
    if not run.slow:
        batches = [batch.pin_memory() for batch in batches]
    for step in range(run["steps"]):
        batch = batches[step % len(batches)]
        on_gpu = batch.to("cuda", non_blocking=not run.slow)  # slow: from pageable memory
        totals += on_gpu @ weights
    run.finish(totals.sum().item())


run_forms(evaluate, steps=160, batch=2048, width=4096)
