"""Capture windows hold the work that was launched in them, and nothing else."""

from collections import Counter

from .case import Skipped, test
from .events import calls_by_name, issuers, of_kind

DELAY, DURATION, RUN = 4, 1, 7  # seconds
SLACK = 0.3


@test("window.nvtx")
def nvtx(case):
    case.record(case.target("nvtx-windows"), "--capture", "nvtx:hot")
    stats = case.stats("--events")
    case.figure(f"{stats['totals']['kernels']} kernels")
    case.equal("kernels", calls_by_name(stats["kernels"]), {"inside": 30})
    case.equal("their calls", Counter(issuers(stats, of_kind(stats, "kernel"))), {"cudaLaunchKernel": 30})
    case.equal("ranges", calls_by_name(stats["ranges"]), {"hot": 3})


@test("window.profiler_api")
def profiler_api(case):
    case.record(case.target("profiler-windows"), "--capture", "profiler-api")
    stats = case.stats("--events")
    kernels = of_kind(stats, "kernel")
    case.figure(f"{len(kernels)} kernels")
    case.equal("kernels' calls", Counter(issuers(stats, kernels)), {"cudaGraphLaunch": 90})
    case.equal("graph launches", calls_by_name(stats["api_calls"])["cudaGraphLaunch"], 30)


@test("window.delay", DELAY, None)
@test("window.duration", None, DURATION + DELAY)
@test("window.delay_and_duration", DELAY, DURATION)
def timed(case, delay, duration):
    options = (["--delay", f"{delay}s"] if delay else []) + (
        ["--duration", f"{duration}s"] if duration else []
    )
    outcome = case.record(case.target("ticks", RUN), *options)
    launched = [line["since_start_ns"] / 1e9 for line in outcome.told]
    if launched[0] > DELAY - SLACK:
        raise Skipped(f"CUDA took {launched[0]:.1f} s to start; run it with fewer --jobs")

    numbers = sorted(kernel["grid_x"] - 1 for kernel in of_kind(case.stats("--events"), "kernel"))
    if not case.check(numbers, "no kernels"):
        return
    first, last = numbers[0], numbers[-1]
    case.figure(f"{len(numbers)} kernels, from {launched[first]:.2f} s to {launched[last]:.2f} s")
    case.check(numbers == list(range(first, last + 1)), "kernels are missing or repeated inside the window")

    # An edge lies between two launches, which a busy machine may hold far apart.
    def edge_before(index, seconds):
        return 0 < index < len(launched) and launched[index - 1] - SLACK <= seconds <= launched[index] + SLACK

    case.check(edge_before(first, delay) if delay else first == 0, "the window opened at the wrong time")
    if not duration:
        case.equal("the last kernel", last, len(launched) - 1)
        return
    case.check(edge_before(last + 1, (delay or 0) + duration), "the window closed at the wrong time")
    summary, finish = outcome.err.find("numbered"), outcome.err.find("the target has finished")
    case.check(0 <= summary < finish, "the summary did not come while the target ran on")


@test("window.ends_under_load", alone=True)
def ends_under_load(case):
    """Tracing is turned off while threads launch and graphs run."""
    requests, answers = case.folder / "requests", case.folder / "answers"
    requests.write_text("graph 100000\nthreads 20000\n" * 24)
    launches = case.options.prefix / "libexec/warpsight/bench/launches"
    case.record([launches, "serve", requests, answers], "--duration", "2s")
    case.check(case.stats()["totals"]["kernels"] > 0, "no kernels")
    graphs = [float(line) for line in answers.read_text().split()][::2]
    case.equal("graph batches that ran", len(graphs), 24)
    case.figure(f"a graph's kernel cost {graphs[0]:.0f} ns in the window and {graphs[-1]:.0f} ns after")
