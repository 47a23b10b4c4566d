"""Measures one program under several tools at once, taking turns, so that a noisy host treats all alike."""

import contextlib
import os
import random
import select
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tools import Tool

LONGEST_RUN_S = 300
# For a tracer's threads to finish with the last turn's records.
PAUSE_S = 0.02

# By tool's name.
Samples = dict[str, list[float]]


class RunFailed(RuntimeError):
    def __init__(self, tool: Tool, status: int, log: Path) -> None:
        # nsys's progress bar would crowd out the cause.
        said = "\n".join(line for line in log.read_text().splitlines() if not line.startswith("[1/1]"))
        super().__init__(f"the run with {tool.name} ended with {status}:\n{said[-2000:]}")
        self.tool = tool


def kill_all_with(variable: str) -> None:
    """nsys leaves its process group, so a run's processes are known by a variable that they all inherit."""
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if variable.encode() in environment.read_bytes().split(b"\0"):
                os.kill(int(environment.parent.name), signal.SIGKILL)


class Server:
    """A program that answers each request with the time that it took."""

    def __init__(self, tool: Tool, words: list[str], folder: Path) -> None:
        self.tool = tool
        folder.mkdir()
        pipes = [folder / "requests", folder / "answers"]
        for pipe in pipes:
            os.mkfifo(pipe)
        self.requests, self.answers = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*tool.command(words, folder / "output", LONGEST_RUN_S), *map(str, pipes)],
                env={**tool.full_environment(), "TMPDIR": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def ask(self, request: str) -> float:
        self.send(request)
        return self.receive()

    def send(self, request: str) -> None:
        os.write(self.requests, f"{request}\n".encode())

    def receive(self) -> float:
        while not select.select([self.answers], [], [], 1)[0]:
            if self.process.poll() is not None:
                raise RunFailed(self.tool, self.process.returncode, self.log)
        return float(os.read(self.answers, 100))

    def stop(self) -> None:
        if self.tool.slow_to_finish:
            kill_all_with(f"TMPDIR={self.log.parent}")
        os.close(self.requests)

    def wait(self) -> None:
        failed = self.process.wait() != 0 and not self.tool.slow_to_finish
        os.close(self.answers)
        if failed:
            raise RunFailed(self.tool, self.process.returncode, self.log)


@contextlib.contextmanager
def serving(tools: list[Tool], words: list[str]) -> Iterator[list[Server]]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        servers = [Server(tool, words, Path(scratch, str(i))) for i, tool in enumerate(tools)]
        try:
            yield servers
        finally:
            for server in servers:
                server.stop()
        for server in servers:
            server.wait()


def one_round(tools: list[Tool], words: list[str], request: str, turns: int) -> Samples:
    samples: Samples = {tool.name: [] for tool in tools}
    with serving(tools, words) as servers:
        for server in servers:
            server.ask(request)
        for _ in range(turns):
            for server in random.sample(servers, len(servers)):
                time.sleep(PAUSE_S)
                samples[server.tool.name].append(server.ask(request))
    return samples


def take_turns(tools: list[Tool], words: list[str], request: str, rounds: int, turns: int) -> Samples:
    """One mean for each round. Each starts every process anew, since its memory layout stays with it."""
    means: Samples = {tool.name: [] for tool in tools}
    for _ in range(rounds):
        try:
            samples = one_round(tools, words, request, turns)
        except RunFailed as failure:
            # A failure of ours is never passed over. Under nsys a graph can fault, and once is enough.
            if not failure.tool.slow_to_finish:
                raise
            print(f"Starting again without {failure.tool.name}, because {failure}", flush=True)
            return take_turns([tool for tool in tools if tool != failure.tool], words, request, rounds, turns)
        for name, times in samples.items():
            # The mean, because a median would hide a tracer's periodic work.
            means[name].append(statistics.fmean(times))
        latest = (f"{values[-1]:.0f}" for values in means.values())
        print(f"round, {request}:", *latest, file=sys.stderr, flush=True)
    return means
