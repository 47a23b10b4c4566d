"""A small, deep model's kernels take less time to run than PyTorch takes to launch them.

The fix: capture one step in a CUDA graph, and replay it.
"""

import torch
from run_forms import Run, run_forms


def generate(run: Run) -> None:
    torch.set_grad_enabled(False)
    width = run["width"]
    model = torch.nn.Sequential()
    for _ in range(run["layers"]):
        model.extend([torch.nn.Linear(width, width, device="cuda"), torch.nn.Tanh()])
    state = torch.randn(run["batch"], width, device="cuda")

    def step() -> None:
        state.add_(model(state))  # slow: a launch for each layer

    # Libraries must not start up during a capture, and they keep state for each stream.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()
        state.mean()

        run.start()
        if run.slow:
            for _ in range(run["steps"]):
                step()
        else:
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin()
            step()
            graph.capture_end()
            for _ in range(run["steps"]):
                graph.replay()
        run.finish(state.mean().item())


run_forms(generate, steps=2400, layers=16, batch=1024, width=128)
