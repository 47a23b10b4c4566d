"""Records a command with Nsight Systems, the independent witness, and reads its SQLite export."""

import contextlib
import os
import shutil
import sqlite3
from pathlib import Path

from .case import Failed, brief

HOST_TO_DEVICE, HOST_TO_ARRAY, DEVICE_TO_HOST, ARRAY_TO_HOST = 1, 3, 2, 4


def find():
    bundled = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys"))
    return os.environ.get("NSYS") or shutil.which("nsys") or (str(bundled[-1]) if bundled else None)


class Export:
    def __init__(self, path):
        self.path = path

    def rows(self, table, query):
        """A table that would be empty is left out of an export."""
        with contextlib.closing(
            sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", uri=True)
        ) as database:
            exists = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone()
            return database.execute(query.format(table=table)).fetchall() if exists else []

    def kernels(self):
        """(short name, duration) of each."""
        query = "SELECT value, end - start FROM {table} JOIN StringIds ON id = shortName"
        return self.rows("CUPTI_ACTIVITY_KIND_KERNEL", query)

    def totals(self):
        """Under the keys of warpsight's totals."""
        copied = dict(
            self.rows("CUPTI_ACTIVITY_KIND_MEMCPY", "SELECT copyKind, SUM(bytes) FROM {table} GROUP BY 1")
        )
        return {
            "kernels": len(self.kernels()),
            "htod_bytes": copied.get(HOST_TO_DEVICE, 0) + copied.get(HOST_TO_ARRAY, 0),
            "dtoh_bytes": copied.get(DEVICE_TO_HOST, 0) + copied.get(ARRAY_TO_HOST, 0),
        }


def profile(case, command, environment=None):
    """Returns the export, or None where there is no nsys."""
    export = case.folder / "nsys.sqlite"
    program = find()
    if not ((case.folder / "nsys.status").exists() if case.options.recheck else program):
        return None

    environment = dict(environment or {})
    if extra := os.environ.get("NSYS_LIBRARY_PATH"):
        folders = [os.path.abspath(folder) for folder in extra.split(":")]
        environment["LD_LIBRARY_PATH"] = ":".join(filter(None, [*folders, os.environ.get("LD_LIBRARY_PATH")]))
    options = [
        "-t",
        "cuda,nvtx",
        "-s",
        "none",
        "--cpuctxsw=none",
        "--cuda-graph-trace=node",
        "--export=sqlite",
    ]
    words = [os.path.abspath(program) if program and "/" in program else program, "profile", *options]
    outcome = case.run("nsys", [*words, "-o", case.folder / "nsys", *command], environment=environment)
    (case.folder / "nsys.nsys-rep").unlink(missing_ok=True)
    if not export.exists():
        said = brief((outcome.out + outcome.err)[-300:], 300)
        raise Failed(f"nsys made no export (it needs libdw and libelf; see NSYS_LIBRARY_PATH): {said}")
    if "Errors occurred while processing the raw events" in outcome.err and not Export(export).kernels():
        raise Failed("nsys could not process its own recording, so there is nothing to compare with")
    return Export(export)
