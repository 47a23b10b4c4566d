"""libwarpsight: its examples, and clients that share the collector."""

import re

from .case import test


@test("api.activity_example")
def activity_example(case):
    printed = case.run("example", case.example("activity_trace")).out
    case.equal("the count", printed.splitlines()[-1], "10 kernels on 10 streams, 2 copies, 0 dropped")
    for words in ("runtime cudaLaunchKernel", "driver cuDevice", "memset of", "wait in context"):
        case.check(words in printed, f"no line has '{words}'")
    kernels = re.findall(
        r"([\d.]+) us .* kernel _Z4axpy.* queued at ([\d.]+), submitted at ([\d.]+)", printed
    )
    in_order = [
        0 < float(queued) <= float(submitted) <= float(start) + 5 for start, queued, submitted in kernels
    ]
    case.equal("kernels that were queued, submitted and started in that order", sum(in_order), 10)
    case.figure(printed.splitlines()[-1])


@test("api.activity_example_recorded")
def activity_example_recorded(case):
    printed = case.record(case.example("activity_trace")).out
    case.equal("the count", printed.splitlines()[-1], "10 kernels on 10 streams, 2 copies, 0 dropped")
    totals = case.stats()["totals"]
    case.equal("recorded kernels and copies", [totals["kernels"], totals["copies"]], [10, 2])


@test("api.callback_example")
def callback_example(case):
    calls = [
        line.split()[:2] for line in case.run("example", case.example("callback_trace")).out.splitlines()
    ]
    for site in ("enter", "exit"):
        for name in ("cudaMalloc", "cudaLaunchKernel", "cuLaunchKernel", "cudaMemcpy", "cudaFree"):
            case.equal(f"{site} {name}", calls.count([site, name]), 2)


@test("api.shared")
def shared(case):
    expected = {"first": 200, "second": 51, "exits": 200, "serial": 0}
    case.equal("alone", case.run("alone", case.target("api_shared")).told[-1], expected)
    case.equal("under record", case.record(case.target("api_shared")).told[-1], expected)
    case.equal("recorded kernels", case.stats()["totals"]["kernels"], 200)


@test("api.serial")
def serial(case):
    expected = {"serial": 11, "first": 32, "second": 20, "timed": 1, "forced_end": 0}
    case.equal("the counts", case.run("alone", case.target("api_serial")).told[-1], expected)


@test("api.restarts")
def restarts(case):
    case.equal(
        "clients with all their kernels", case.run("alone", case.target("api_restarts")).told[-1]["whole"], 30
    )


@test("api.recording")
def recording(case):
    folders = [case.folder / "one", case.folder / "other"]
    case.run("alone", case.target("api_recording", *folders))
    for case.recording in folders:
        stats = case.stats()
        case.equal("kernels", stats["totals"]["kernels"], 50)
        case.check(stats["devices"][0]["name"], "the device has no name")
        case.check(stats["kernels"][0]["max_ns"] < 20_000_000, "a graph's kernel has a wrong end")


@test("api.recording_to_exit")
def recording_to_exit(case):
    case.run("alone", case.target("api_recording_to_exit", case.recording))
    case.equal("kernels", case.stats()["totals"]["kernels"], 50)
