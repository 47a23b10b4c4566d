"""Six kinds of kernel in four lengths, back to back, each with its own data, which has left L2 by its turn.

Usage: torch_kernels.py ROUNDS. It prints the bytes that each case reads and its tensor operations, or 0.
"""

import json
import sys
from collections.abc import Callable
from functools import partial

import torch
from torch.nn import functional

ROW = 4096
# From about 12 us to about 500 us on an H200: rows of floats, sides of products, batches of attention.
ROWS = [1280, 4096, 16384, 49152]
SIDES = [1536, 2304, 3584, 5632]
BATCHES = [1, 4, 16, 48]

Case = tuple[Callable[[], object], int, int]


def cases_of(rows: int, side: int, batch: int) -> dict[str, Case]:
    def floats() -> torch.Tensor:
        return torch.randn(rows, ROW, device="cuda")

    def halves(*shape: int) -> torch.Tensor:
        return torch.randn(*shape, device="cuda", dtype=torch.bfloat16)

    size = 4 * rows * ROW
    heads = [halves(batch, 16, 1024, 64) for _ in range(3)]
    return {
        "copy": (partial(torch.mul, floats(), 1.0, out=floats()), size, 0),
        "gemm": (
            partial(torch.mm, halves(side, side), halves(side, side), out=halves(side, side)),
            0,
            2 * side**3,
        ),
        "softmax": (partial(torch.softmax, floats(), 1, out=floats()), size, 0),
        # It reads each row twice, and not always from a cache.
        "layer_norm": (partial(functional.layer_norm, floats(), [ROW]), 0, 0),
        "attention": (partial(functional.scaled_dot_product_attention, *heads), 0, 0),
        "elementwise": (partial(torch.add, floats(), floats(), out=floats()), 2 * size, 0),
    }


def main() -> None:
    cases = {
        f"case_{kind}_{index}": case
        for index, sizes in enumerate(zip(ROWS, SIDES, BATCHES, strict=True))
        for kind, case in cases_of(*sizes).items()
    }
    for work, _, _ in cases.values():
        work()
    torch.cuda.synchronize()
    torch.cuda.profiler.start()
    for _ in range(int(sys.argv[1])):
        for name, (work, _, _) in cases.items():
            torch.cuda.nvtx.range_push(name)
            work()
            torch.cuda.nvtx.range_pop()
    torch.cuda.synchronize()
    print(json.dumps({name: case[1:] for name, case in cases.items()}))


main()
