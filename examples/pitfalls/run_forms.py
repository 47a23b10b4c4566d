"""The command line and the stopwatch of every PyTorch program here."""

import os
import sys
import time
from collections.abc import Callable

import torch


class Run:
    """One timed run of one form of a program."""

    def __init__(self, form: str, sizes: dict[str, int]) -> None:
        self.slow = form == "slow"
        self._form = form
        self._sizes = sizes
        self._allowed = os.sched_getaffinity(0)
        self._start = 0.0

    def __getitem__(self, name: str) -> int:
        return self._sizes[name]

    def start(self) -> None:
        # Cores of one host differ, so a benchmark names one. Only this thread moves there.
        if "PITFALL_CORE" in os.environ:
            os.sched_setaffinity(0, [int(os.environ["PITFALL_CORE"])])
        torch.cuda.synchronize()
        self._start = time.perf_counter()

    def finish(self, checksum: float) -> None:
        took = time.perf_counter() - self._start
        os.sched_setaffinity(0, self._allowed)
        print(f"{self._form}: {took * 1000:.3f} ms, checksum {checksum:.6g}", flush=True)


def run_forms(program: Callable[[Run], None], **defaults: int) -> None:
    """Runs `program` once for each form on the command line."""
    usage = f"Usage: {sys.argv[0]} slow|fixed... " + " ".join(f"[{n}={v}]" for n, v in defaults.items())
    forms, sizes = [], dict(defaults)
    for word in sys.argv[1:]:
        name, _, digits = word.partition("=")
        if word in ("slow", "fixed"):
            forms.append(word)
        elif name in sizes and digits.isdecimal():
            sizes[name] = int(digits)
        else:
            sys.exit(f"'{word}' is neither a form nor a size with a whole number.\n{usage}")
    if not forms:
        sys.exit(usage)
    torch.set_num_threads(1)
    for form in forms:
        torch.manual_seed(0)
        program(Run(form, sizes))
