"""Runs Nsight Compute, and reads what it prints of each launch."""

import re
import shutil
from dataclasses import dataclass

from .case import Skipped


@dataclass
class Launch:
    name: str
    text: str

    def value(self, label):
        return float(re.search(rf" {re.escape(label)} (?:\S+ )?([\d.,]+)", self.text)[1].replace(",", ""))

    def verdict(self):
        """That of the section SpeedOfLight, in the words of `bound`."""
        if "grid is too small" in self.text:
            return "grid"
        if "latency issues" in self.text:
            return "latency"
        is_compute = self.value("Compute (SM) Throughput") >= self.value("Memory Throughput")
        return "compute" if is_compute else "memory"


def profile(case, label, options, command):
    if not shutil.which("ncu") and not case.options.recheck:
        raise Skipped("there is no ncu")
    usual = ["--clock-control", "none", "--cache-control", "none", "--print-units", "base"]
    printed = case.run(label, ["ncu", *usual, *options, *command]).out
    parts = re.split(r"^  (\S.*) \(\d+, \d+, \d+\)x\(.*$", printed, flags=re.M)
    return [Launch(name, " ".join(text.split())) for name, text in zip(parts[1::2], parts[2::2], strict=True)]
