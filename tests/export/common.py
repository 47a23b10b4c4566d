"""What the export tests share: the program, the recordings and a scratch folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPSIGHT_BUILD", SOURCE / "build"))
WARPSIGHT = BUILD / "bin/warpsight"
TRACES = Path(os.environ.get("WARPSIGHT_TRACES", SOURCE / "../shared/traces"))
TOTALS = ["kernels", "kernel_ns", "htod_bytes", "dtoh_bytes", "api_calls", "gpu_span_ns", "gpu_busy_ns"]
TOTALS += ["dtod_bytes", "peer_bytes", "copies", "memsets", "graphs"]
FILTERS = [
    ["--from", "3us", "--to", "15us"],
    ["--range", "step"],
    ["--kernel", "scale|replayed"],
    ["--device", "1"],
    ["--rank", "1"],
]
# With neither a display nor BROWSER, nothing can start a browser.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")}


def run(*words, **options):
    return subprocess.run([WARPSIGHT, *words], capture_output=True, env=ENVIRONMENT, timeout=100, **options)


def stats(*words):
    done = run("stats", "--format", "json", *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Case(unittest.TestCase):
    maxDiff = None
    names = ()

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.scratch = Path(scratch.name)
        cls.job = cls.scratch / "job"
        names = [name.hex() for name in cls.names]
        subprocess.run([BUILD / "tests/bin/write_recordings", cls.scratch, *names], check=True)

    def export(self, name, *words):
        done = run("export", "-o", self.scratch / name, *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.scratch / name

    def made_up(self):
        """Arguments that name the tests' own recordings, whole and in parts."""
        return [[self.scratch / "tangle"], [self.job]] + [[self.job, *words] for words in FILTERS]

    def native(self):
        recordings = SOURCE / "examples/recordings"
        names = ["complex_target", "kernels_target", "pitfalls/no_overlap.default/slow"]
        return [[recordings / name] for name in names]

    def imported(self):
        if not TRACES.exists():
            self.skipTest(f"there are no traces in {TRACES}")
        names = ["nsys/2gpu_nccl_nvtx.sqlite", "nsys/a100_saxpy_mpi.sqlite", "nsys/rtx3060_graphs.sqlite"]
        names += ["nsys/um_gh200_gpufaults.sqlite", "nvprof/v100_nccl.nvvp", "kineto/hta_amd_mi250.json.gz"]
        names += ["kineto/tracelens_vllm_graph.json.gz", "kineto/hta_event_sync_multistream.json.gz"]
        ranks = sorted(TRACES.glob("kineto/hta_multirank_*"))
        return [[TRACES / name] for name in names] + [ranks]


def check_on_all_inputs(case):
    """Gives a class with a method check(words) a test for each group of inputs."""

    def make_test(group):
        def test(self):
            for words in getattr(self, group)():
                with self.subTest(words=words):
                    self.check(words)

        return test

    for group in ("made_up", "native", "imported"):
        setattr(case, f"test_{group}_recordings", make_test(group))
    return case
