"""Times a case's forms without a profiler, and records them."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from cases import COUNTER_RULES, Case

COUNTERS = "counters"
TIMING = re.compile(r"^(\w+): ([\d.]+) ms, checksum (\S+)$", re.MULTILINE)
MARK = re.compile(r"(//|#) slow: ")


class Failure(RuntimeError):
    pass


@dataclass
class Measurement:
    """All that judging needs besides the recordings, so that it outlives changes to the programs."""

    name: str
    case_set: str
    rule: str | None
    source: str
    sizes: str
    guilty_lines: list[int] = field(default_factory=list)
    # By form.
    plain_ms: dict[str, list[float]] = field(default_factory=dict)
    recorded_ms: dict[str, float] = field(default_factory=dict)
    checksums: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def output_of(words: list[str], seconds: int, environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        ["timeout", "-k", "5", str(seconds), *words],
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        ending = f"took over {seconds} s" if done.returncode == 124 else f"ended with {done.returncode}"
        raise Failure(f"{' '.join(words)} {ending}: {done.stderr.strip()[-600:]}")
    sys.stderr.write(done.stderr)
    return done.stdout


class Bench:
    def __init__(self, prefix: Path, sources: Path, repeats: int, seconds: int) -> None:
        self.warpsight = str(prefix / "bin/warpsight")
        self.programs = prefix / "bin/examples/pitfalls"
        self.sources = sources
        self.repeats = repeats
        self.seconds = seconds
        self.environment = {"PITFALL_CORE": str(max(os.sched_getaffinity(0)))}
        self.samples_host = "--host-samples" in output_of([self.warpsight, "record", "--help"], seconds)

    def measure(self, case: Case, folder: Path) -> Measurement:
        """A part that fails is noted, and the others still run."""
        result = Measurement(case.name, case.case_set, case.rule, case.source, case.sizes)
        lines = (self.sources / case.source).read_text().splitlines()
        result.guilty_lines = [number for number, line in enumerate(lines, 1) if MARK.search(line)]
        forms = ["slow", "fixed"] if case.rule else ["healthy"]
        try:
            for process in self.timing_processes(case, forms):
                for form, ms in self.run(case, process, [], result):
                    result.plain_ms.setdefault(form, []).append(ms)
        except Failure as failure:
            # What fails alone would only fail again.
            result.problems.append(str(failure))
            return result

        folder.mkdir(parents=True, exist_ok=True)
        options = ["--host-samples"] if self.samples_host and case.rule == "host-bound" else []
        for form in forms:
            self.record(case, [form], options, folder / form, result)
        if case.rule in COUNTER_RULES:
            # The forms differ in their kernels or shapes, so one run serves both.
            self.record(case, forms, ["--metrics", "diagnose"], folder / COUNTERS, result)
        if len(result.checksums) > 1:
            result.problems.append(f"the checksums differ: {', '.join(result.checksums)}")
        return result

    def record(
        self, case: Case, forms: list[str], options: list[str], into: Path, result: Measurement
    ) -> None:
        shutil.rmtree(into, ignore_errors=True)
        launcher = [self.warpsight, "record", "--quiet", *options, "-o", str(into), "--"]
        try:
            times = self.run(case, forms, launcher, result)
        except Failure as failure:
            result.problems.append(str(failure))
        else:
            result.recorded_ms.update(times if into.name != COUNTERS else [])

    def timing_processes(self, case: Case, forms: list[str]) -> list[list[str]]:
        """The forms that each unprofiled process runs. A healthy program has no saving to measure."""
        if case.rule is None:
            return []
        if case.rule == "cold-start":
            return [[form] for form in forms * self.repeats]
        return [forms * self.repeats]

    def run(
        self, case: Case, forms: list[str], launcher: list[str], result: Measurement
    ) -> list[tuple[str, float]]:
        environment = dict(self.environment)
        program = [str(self.programs / case.program)]
        if case.source.endswith(".py"):
            program = [sys.executable, str(self.sources / case.source)]
        elif case.rule == "cold-start":
            environment["CUDA_CACHE_DISABLE"] = "1"
            if forms == ["slow"]:
                program[0] += "_ptx"
        words = [*launcher, *program, *forms, *case.sizes.split()]
        timings = TIMING.findall(output_of(words, self.seconds, environment))
        if [form for form, _, _ in timings] != forms:
            raise Failure(f"{' '.join(words)} did not print a time for each form")
        result.checksums = sorted({*result.checksums, *(checksum for _, _, checksum in timings)})
        return [(form, float(ms)) for form, ms, _ in timings]
