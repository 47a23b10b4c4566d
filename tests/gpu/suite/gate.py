"""How often `diff` cries wolf, and how often it misses a slower kernel or an added wait."""

import json

from .case import test

TRIALS = 20


def record(case, label, form, *options):
    folder = case.folder / label
    case.run(
        label, [case.warpsight, "record", "-q", "-o", folder, *options, "--", *case.target("gate", form)]
    )
    return folder


def diff(case, base, new):
    """The verdict, and the scope, name and quantity of each regression."""
    command = [case.warpsight, "diff", "--format", "json", base, new]
    outcome = case.run(f"diff-{base.name}-{new.name}", command, status=None)
    result = json.loads(outcome.out) if outcome.status in (0, 1) else {"verdict": outcome.err, "changes": []}
    case.equal("status", outcome.status, int(result["verdict"] == "regression"))
    worse = {
        (c["scope"], c["name"], c["quantity"]) for c in result["changes"] if c["outcome"] == "regression"
    }
    return result["verdict"], worse


@test("gate.rates", alone=True)
def rates(case):
    """Each new run meets a stored baseline of five repeats, and also the single unchanged run before it."""
    baseline = case.folder / "baseline.json"
    repeats = record(case, "repeats", "same", "--repeat", 5)
    case.run("save", [case.warpsight, "diff", "--save-baseline", baseline, repeats])
    results = {}
    previous = repeats / "repeat-5"
    for trial in range(TRIALS):
        for form in ("slower", "sync", "same"):
            new = record(case, f"{form}{trial}", form)
            for kind, base in (("baseline", baseline), ("single run", previous)):
                results.setdefault((kind, form), []).append(diff(case, base, new))
        previous = new

    for kind in ("baseline", "single run"):
        verdicts = [verdict for verdict, _ in results[kind, "same"]]
        alarms = verdicts.count("regression")
        slower = sum(("kernel", "gate_main", "launch_ns") in worse for _, worse in results[kind, "slower"])
        waits = sum(("range", "step", "syncs") in worse for _, worse in results[kind, "sync"])
        case.figure(
            f"against a {kind}, of {TRIALS}: {alarms} false alarms, {verdicts.count('undecided')} undecided; "
            f"slower kernel named in {slower}, added sync in {waits}"
        )
        case.check(alarms <= 1, f"{alarms} false alarms against a {kind}")
        case.check(min(slower, waits) >= TRIALS - 1, f"regressions were missed against a {kind}")
