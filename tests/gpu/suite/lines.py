"""Source lines and host samples, through the real driver's and runtime's frames."""

import re
from collections import Counter

from .case import PROGRAMS, test
from .counts import need_module


def marks(program, pattern):
    """The match in each line that has one, by line number."""
    found = (re.search(pattern, line) for line in (PROGRAMS / program).read_text().splitlines())
    return {number: match for number, match in enumerate(found, 1) if match}


def operations_by_line(case, program):
    """Work at a line of any other file, or at none, is under None."""
    rows = case.stats("--by", "line")["lines"]
    operations = Counter()
    for row in rows:
        operations[row["line"] if (row["file"] or "").endswith(program) else None] += row["operations"]
    sampled = sum(row["sampled"] for row in rows) / sum(operations.values())
    case.figure(f"{len(rows)} lines, {sampled:.1%} of the work has a stack")
    return operations, sampled


def host_milliseconds(case, function):
    """All the time in a function, and the part of it asleep."""
    rows = [row for row in case.stats("--by", "line")["host_lines"] if row["function"] == function]
    whole, asleep = (sum(row[key] for row in rows) // 10**6 for key in ("host_ns", "asleep_ns"))
    case.figure(f"{function}: {whole} ms, {asleep} asleep")
    return whole, asleep


@test("lines.cuda")
def cuda(case):
    case.record(case.target(program="gpu_lines"))
    operations, sampled = operations_by_line(case, "lines.cu")
    expected = {line: int(match[1]) for line, match in marks("lines.cu", r";\s+// operations: (\d+)").items()}
    case.equal("operations by line", dict(operations), expected)
    case.check(sampled < 0.1, "too many calls have a stack")


@test("lines.host_samples")
def native_samples(case):
    outcome = case.record(case.target(program="gpu_lines"), "--host-samples")
    _, asleep = host_milliseconds(case, "wait_for_input")
    case.check(250 <= asleep <= 350, "it sleeps for 300 ms")
    whole, asleep = host_milliseconds(case, "compute")
    if "could cut a system call short" not in outcome.err:
        case.check(200 <= whole <= 350 and asleep == 0, "it computes for 300 ms")


@test("lines.torch_compile")
def torch_compile(case):
    need_module(case, "torch")
    case.record(case.python("torch_compiled_lines.py"))
    operations, _ = operations_by_line(case, "torch_compiled_lines.py")
    for line in marks("torch_compiled_lines.py", "# launches"):
        case.check(operations[line] >= 190, f"line {line} lacks two kernels in each step: {operations}")


@test("lines.torch")
def torch(case):
    need_module(case, "torch")
    case.record(case.python("torch_lines.py"), "--host-samples")
    operations, _ = operations_by_line(case, "torch_lines.py")
    expected = marks("torch_lines.py", "# launches")
    in_loop = {line: count for line, count in operations.items() if line is None or line >= min(expected)}
    case.equal("lines with work", set(in_loop), set(expected))
    case.check(min(in_loop.values()) >= 95, f"each line has work in each of 100 steps: {in_loop}")
    _, asleep = host_milliseconds(case, "load_batch")
    case.check(800 <= asleep <= 1400, "it sleeps for 1 s")
    in_steps = case.stats("--by", "line", "--range", "step")["lines"]
    share = sum(row["operations"] for row in in_steps) / sum(in_loop.values())
    case.check(share > 0.98, f"the ranges hold {share:.0%} of the loop's work: they lack the backward pass")
