"""The programs of examples/pitfalls, in several sizes. Those that use managed memory are left out."""

from dataclasses import dataclass

SETS = ["tuning", "held-out"]
# These need a run with counters beside the plain ones.
COUNTER_RULES = {
    "uncoalesced",
    "bank-conflicts",
    "divergence",
    "low-occupancy",
    "register-spill",
    "tensor-cores-unused",
}


@dataclass(frozen=True)
class Case:
    source: str
    # None for a healthy program.
    rule: str | None
    case_set: str
    shape: str
    sizes: str

    @property
    def program(self) -> str:
        return self.source.partition(".")[0]

    @property
    def name(self) -> str:
        return f"{self.program}.{self.shape}"


def shapes(source: str, rule: str | None, tuning: dict[str, str], held_out: dict[str, str]) -> list[Case]:
    return [
        Case(source, rule, case_set, shape, sizes)
        for case_set, by_shape in zip(SETS, [tuning, held_out], strict=True)
        for shape, sizes in by_shape.items()
    ]


CASES = [
    *shapes(
        "blocking_sync.cu",
        "blocking-sync",
        {"default": "", "short": "steps=1600 count=1048576 rounds=1600 samples=20000"},
        {"long": "steps=30 count=8388608 rounds=11000 samples=1250000"},
    ),
    *shapes(
        "blocking_readback.cu",
        "blocking-sync",
        {"default": ""},
        {
            "short": "steps=2400 count=1048576 rounds=1000 samples=11000",
            "long": "steps=60 rounds=11000 samples=650000",
        },
    ),
    *shapes(
        "implicit_sync.cu",
        "implicit-sync",
        {"default": "", "large": "steps=150 count=33554432 rounds=300 samples=120000"},
        {"small": "steps=300 count=1048576 rounds=6000 samples=80000"},
    ),
    *shapes(
        "implicit_pinned.cu",
        "implicit-sync",
        {"default": ""},
        {"short": "steps=120 rounds=2500 samples=120000"},
    ),
    *shapes(
        "implicit_copy.cu",
        "implicit-sync",
        {"default": ""},
        {"short": "steps=500 count=2097152 rounds=2600 samples=75000"},
    ),
    *shapes(
        "default_stream.cu",
        "default-stream",
        {"default": "", "two": "steps=280 streams=2 blocks=66 threads=512 rounds=120000"},
        {"six": "steps=150 streams=6 blocks=22 threads=768 rounds=55000"},
    ),
    *shapes(
        "pageable_copy.cu",
        "pageable-copy",
        {"upload": "", "download": "download=1 steps=110 count=8388608"},
        {"upload_small": "steps=1000 count=1048576", "download_small": "download=1 steps=450 count=2097152"},
    ),
    *shapes(
        "small_copies.cu",
        "small-copies",
        {"default": "", "wide": "steps=300 rows=200 width=1024 rounds=1500", "brief": "steps=20 rows=500"},
        {"tiny": "steps=16 rows=5000 width=4 rounds=20000"},
    ),
    *shapes(
        "no_overlap.cu",
        "no-overlap",
        {"default": "", "copies": "chunks=800 rounds=500"},
        {"balanced": "chunks=1200 count=1048576 rounds=1400"},
    ),
    *shapes(
        "launch_bound.cu",
        "launch-bound",
        {"default": "", "short": "steps=2600 kernels=30 rounds=40", "brief": "steps=100 kernels=100"},
        {"long": "steps=80 kernels=1000 count=67584 rounds=16"},
    ),
    *shapes(
        "host_bound.cu",
        "host-bound",
        {"default": "", "short": "steps=600 window=600 count=1048576 rounds=3400"},
        {"long": "steps=25 window=15000 rounds=10000"},
    ),
    *shapes("cold_start.cu", "cold-start", {"default": ""}, {"busy": "steps=400 count=1048576 rounds=8000"}),
    *shapes(
        "small_grid.cu",
        "small-grid",
        {"default": "", "third": "steps=300 blocks=44 threads=1024"},
        {"narrow": "steps=500 blocks=32 threads=128 count=1048576 rounds=500"},
    ),
    *shapes("uncoalesced.cu", "uncoalesced", {"default": ""}, {"busy": "steps=120 side=6000 rounds=60"}),
    *shapes(
        "bank_conflicts.cu", "bank-conflicts", {"default": ""}, {"light": "steps=150 tiles=50000 terms=3"}
    ),
    *shapes(
        "divergence.cu",
        "divergence",
        {"default": ""},
        {"third": "steps=150 count=12000000 spacing=3 rounds=900"},
    ),
    *shapes(
        "low_occupancy.cu",
        "low-occupancy",
        {"default": ""},
        {"five": "blocks=200000 shared_kib=44 rounds=10"},
    ),
    *shapes(
        "register_spill.cu",
        "register-spill",
        {"default": ""},
        {"wide": "steps=40 blocks=3000 rounds=40 wide=1"},
    ),
    *shapes("fp32_matmul.cu", "tensor-cores-unused", {"default": ""}, {"flat": "side=6144 depth=1536"}),
    *shapes("torch_unfused.py", "unfused-chain", {"default": ""}, {}),
    *shapes("healthy_loop.cu", None, {"default": ""}, {"short": "steps=4000 count=1048576 rounds=1000"}),
    *shapes("healthy_waits.cu", None, {"default": ""}, {"short": "steps=100 rounds=11000"}),
    *shapes("healthy_barrier.cu", None, {"default": ""}, {"short": "steps=140 count=1048576 rounds=16000"}),
    *shapes("healthy_server.cu", None, {"default": ""}, {"busy": "requests=100 pause_ms=4 rounds=1000"}),
    *shapes(
        "torch_item.py",
        "blocking-sync",
        {"default": ""},
        {"long": "steps=200 batch=2048 width=4096 samples=20000"},
    ),
    *shapes("torch_pageable.py", "pageable-copy", {"default": ""}, {}),
    *shapes(
        "torch_launch_bound.py",
        "launch-bound",
        {"default": ""},
        {"deep": "steps=800 layers=48 batch=2048 width=64"},
    ),
    *shapes("torch_input.py", "host-bound", {}, {"default": ""}),
]
