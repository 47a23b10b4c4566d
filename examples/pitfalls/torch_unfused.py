"""An activation is written out as nine operations, each of which reads and writes the whole tensor.

The fix: one kernel. PyTorch has this one built in, and torch.compile makes others.
"""

import torch
from run_forms import Run, run_forms


def activate(run: Run) -> None:
    values = torch.rand(run["count"], device="cuda")

    def gelu(x: torch.Tensor) -> torch.Tensor:
        if run.slow:
            return 0.5 * x * (1 + torch.tanh(0.79788456 * (x + 0.044715 * x * x * x)))  # slow: nine kernels
        return torch.nn.functional.gelu(x, approximate="tanh")

    result = gelu(values)  # warms up
    result.mean()

    run.start()
    for _ in range(run["steps"]):
        result = gelu(values)
    run.finish(round(result.mean().item(), 4))


run_forms(activate, steps=300, count=1 << 26)
