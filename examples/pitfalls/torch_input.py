"""Each batch is tokenised by a Python loop, which takes longer than the GPU takes over the batch.

The fix: the same sums as one tensor operation, which hides behind the GPU's work.
"""

import torch
from run_forms import Run, run_forms

VOCABULARY = 1000


def tokenize_in_python(text: torch.Tensor, window: int) -> torch.Tensor:
    letters = text.tolist()
    tokens = []
    for start in range(len(letters) - window + 1):
        tokens.append(sum(letter for letter in letters[start : start + window]))  # slow: letter by letter
    return torch.tensor(tokens) % VOCABULARY


def tokenize_at_once(text: torch.Tensor, window: int) -> torch.Tensor:
    return text.unfold(0, window, 1).sum(1) % VOCABULARY


def evaluate(run: Run) -> None:
    torch.set_grad_enabled(False)
    steps, batch, width, window = run["steps"], run["batch"], run["width"], run["window"]
    model = torch.nn.Sequential(
        torch.nn.Embedding(VOCABULARY, width, device="cuda"),
        *(torch.nn.Linear(width, width, device="cuda") for _ in range(3)),
    )
    texts = torch.randint(128, (steps, batch + window - 1))
    staged = torch.zeros(steps, batch, dtype=torch.int64, pin_memory=True)
    total = model(staged[0].cuda()).abs().mean()  # warms up
    total += total
    tokenize = tokenize_in_python if run.slow else tokenize_at_once

    run.start()
    for step in range(steps):
        with torch.cuda.nvtx.range("tokenize"):
            staged[step] = tokenize(texts[step], window)  # slow: the GPU runs out of work meanwhile
        total += model(staged[step].to("cuda", non_blocking=True)).abs().mean()
    run.finish(total.item())


run_forms(evaluate, steps=180, batch=4096, width=2048, window=48)
