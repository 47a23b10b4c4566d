"""A training loop calls .item() on each loss, which waits for the GPU before the host's own work begins.

The fix: add the losses up on the GPU, and read the sum once.
"""

import torch
from run_forms import Run, run_forms


def score_samples(step: int, samples: int) -> int:
    """The host's share of a step. It needs nothing from the GPU."""
    return sum((step + i) * i % 7 for i in range(samples))


def train(run: Run) -> None:
    width = run["width"]
    model = torch.nn.Sequential(
        torch.nn.Linear(width, width, device="cuda"),
        torch.nn.ReLU(),
        torch.nn.Linear(width, width, device="cuda"),
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(run["batch"], width, device="cuda")

    def train_step() -> torch.Tensor:
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(batch), batch)
        loss.backward()
        optimizer.step()
        return loss.detach()

    total_on_gpu = torch.zeros((), dtype=torch.float64, device="cuda")
    total_on_gpu += train_step()  # warms up
    total, score = 0.0, 0

    run.start()
    for step in range(run["steps"]):
        loss = train_step()
        if run.slow:
            total += loss.item()  # slow: drains the GPU
        else:
            total_on_gpu += loss
        score += score_samples(step, run["samples"])
    run.finish(total + total_on_gpu.item() + score % 10)


run_forms(train, steps=160, batch=8192, width=2048, samples=28000)
