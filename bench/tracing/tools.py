"""The ways to run a program: alone, and under each tracer."""

import json
import os
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NSYS_OPTIONS = ["-t", "cuda,nvtx", "-s", "none", "--cpuctxsw=none", "--cuda-graph-trace=node"]
LONGEST_RUN_S = 900


@dataclass
class Tool:
    name: str
    # Goes before the command. The word OUTPUT becomes a fresh path.
    prefix: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    # Goes after the program's name.
    arguments: list[str] = field(default_factory=list)
    # Killed rather than awaited when only its cost inside the program is measured.
    slow_to_finish: bool = False

    def command(self, words: list[str], output: Path, seconds: int) -> list[str]:
        prefix = [str(output) if word == "OUTPUT" else word for word in self.prefix]
        return ["timeout", "-k", "5", str(seconds), *prefix, *words, *self.arguments]

    def full_environment(self) -> dict[str, str]:
        return {**os.environ, **self.environment}


def timed(tool: Tool, words: list[str], output: Path) -> tuple[float, str]:
    """The seconds that it took, and what it printed."""
    start = time.perf_counter()
    command = tool.command(words, output, LONGEST_RUN_S)
    done = subprocess.run(command, env=tool.full_environment(), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start, done.stdout


class Tools:
    def __init__(self, prefix: Path, with_nsys: bool = True) -> None:
        home = prefix / "libexec/warpsight/bench"
        self.launches = str(home / "launches")
        self.copies = str(home / "copies")
        self.program = str(prefix / "bin/warpsight")
        bare = {"CUDA_INJECTION64_PATH": str(home / "libbare_cupti.so")}
        bundled = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys"))
        nsys = os.environ.get("NSYS") or shutil.which("nsys") or (str(bundled[-1]) if bundled else "nsys")
        libraries = [os.environ.get("NSYS_LIBRARY_PATH"), os.environ.get("LD_LIBRARY_PATH")]

        self.alone = Tool("no profiler")
        self.bare_kernels = Tool("bare CUPTI, kernels only", environment={**bare, "BARE_KERNELS_ONLY": "1"})
        self.bare = Tool("bare CUPTI, same kinds", environment=bare)
        self.bare_callbacks = Tool("bare CUPTI, callbacks", environment={**bare, "BARE_CALLBACKS": "1"})
        idle = {**bare, "BARE_IDLE": "1"}
        self.bare_idle = Tool("bare CUPTI after a window", environment=idle)
        self.bare_idle_callbacks = Tool(
            "the same, with callbacks", environment={**idle, "BARE_CALLBACKS": "1"}
        )
        self.bare_all = Tool("bare CUPTI, every kind", environment={**bare, "ALL_KINDS": "1"})
        client = {"CUDA_INJECTION64_PATH": str(home / "libapi_client.so")}
        self.client = Tool("kernels and copies", environment=client)
        self.client_all = Tool("every kind", environment={**client, "ALL_KINDS": "1"})
        self.warpsight = self.record("warpsight")
        self.sampler = self.record("record --sample-counters", "--sample-counters")
        self.nsys = Tool(
            "nsys",
            [nsys, "profile", *NSYS_OPTIONS, "-o", "OUTPUT"],
            {"LD_LIBRARY_PATH": ":".join(folder for folder in libraries if folder)},
            slow_to_finish=True,
        )
        self.nsys_if_wanted = [self.nsys] if with_nsys else []
        self.torch_profiler = Tool("torch.profiler", arguments=["--torch-profiler"])

    def record(self, name: str, *options: str) -> Tool:
        # With --require, a run that dropped a record fails.
        usual = ["--require", "--no-calibrate", "-o", "OUTPUT"]
        return Tool(name, [self.program, "record", *usual, *options, "--"])

    def ncu(self, *options: str) -> Tool:
        return Tool("ncu", ["ncu", "--clock-control", "none", *options])

    def kernels(self, recording: Path) -> tuple[float, list[dict[str, Any]]]:
        """The seconds that `warpsight kernels` took, and its rows."""
        words = [self.program, "kernels", "--format=json", str(recording)]
        seconds, printed = timed(self.alone, words, recording)
        return seconds, json.loads(printed)["kernels"]
