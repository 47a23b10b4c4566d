"""`monitor` follows a job while it runs, and ends with the totals of `stats`."""

import json
import subprocess
import time
from collections import Counter
from http.client import HTTPConnection
from urllib.parse import urlsplit

from .case import test

# `monitor` reads twice a second.
TO_CATCH_UP_S = 1.5


def scrape(address):
    """Each metric's sum over its labels."""
    connection = HTTPConnection(address.netloc, timeout=10)
    connection.request("GET", address.path)
    sums = Counter()
    for line in connection.getresponse().read().decode().splitlines():
        if line.startswith("warpsight_"):
            sums[line.split("{")[0].removeprefix("warpsight_")] += float(line.split()[-1])
    connection.close()
    return sums


def record_and_scrape(case):
    scrapes = []
    command = case.limited([case.warpsight, "monitor", case.recording, "--prometheus", ":0"])
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as monitor:
        try:
            address = urlsplit(next(line for line in monitor.stderr if "serving" in line).split()[-1])
            case.record(case.target("requests", 5), watch=lambda *_: scrapes.append(scrape(address)))
            time.sleep(TO_CATCH_UP_S)
            return [*scrapes, scrape(address)]
        finally:
            monitor.terminate()


@test("monitor.live")
def live(case):
    kept = case.folder / "scrapes.json"
    if not case.options.recheck:
        kept.write_text(json.dumps(record_and_scrape(case)))
    scrapes = json.loads(kept.read_text())
    calls = [sums.get("kernel_calls_total", 0) for sums in scrapes]
    case.check(calls == sorted(calls), "a counter went down")
    case.check(len(set(calls)) >= 5, f"the count of kernels took only the values {sorted(set(calls))}")
    stats, last = case.stats(), scrapes[-1]
    case.equal("kernels", calls[-1], stats["totals"]["kernels"])
    case.equal("copied bytes", last["copied_bytes_total"], stats["totals"]["copies"] * 2048)
    kernel_ns = sum(kernel["total_ns"] for kernel in stats["kernels"])
    case.equal("kernel time", round(last["kernel_seconds_total"] * 1e9), kernel_ns)
    case.equal("unfinished processes", last["unfinished_processes"], 0)
    case.figure(f"{calls[-1]:.0f} kernels, seen in {len(set(calls)) - 1} steps")
