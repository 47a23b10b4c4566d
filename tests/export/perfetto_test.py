import gzip
import unittest
from collections import Counter

from common import Case, check_on_all_inputs, stats
from perfetto_reader import Trace

WORK = ("kernel", "copy", "memset", "graph")
NAMED = ("kernel", "call", "range")


@check_on_all_inputs
class PerfettoTest(Case):
    def trace(self, *words):
        return Trace(self.export("out.pftrace", *words).read_bytes())

    def check(self, words):
        """Each slice has its event's own start and end, which it would not if its track's did not nest."""
        trace, listed = self.trace(*words), stats("--events", *words)
        kinds = {*WORK, "migration", "gpu_fault", "call", "range", "overhead"}
        # With these, `stats --events` lists the GPU's work alone.
        if "--kernel" in words or "--device" in words:
            kinds = set(WORK)
        expected, found = Counter(), Counter()
        for event in listed["events"]:
            kind, start, length = (
                event["kind"].replace("mark", "range"),
                event["start_ns"],
                event["duration_ns"],
            )
            if kind in kinds and start is not None:
                end = start if event["kind"] == "mark" else None if length is None else start + length
                expected[kind, event["name"] if kind in NAMED else "", start, end] += 1
        for one in trace.slices:
            if one.category in kinds:
                found[one.category, one.name if one.category in NAMED else "", one.start, one.end] += 1
        self.assertTrue(expected)
        self.assertEqual((found - expected, expected - found), ({}, {}))
        self.assertTrue(all(one.depth == 0 for one in trace.slices if one.category in WORK))
        for ends in trace.flows:
            call, work = sorted(ends, key=lambda one: one.category != "call")
            self.assertEqual(call.category, "call")
            self.assertIn(work.category, WORK)
            self.assertEqual(call.args["correlation"], work.args["correlation"])
            self.assertEqual(trace.path(call.track)[0], trace.path(work.track)[0])

    def test_tracks(self):
        trace = self.trace(self.job)
        for name, path in [
            ("inner", ("train",)),
            ("straddles", ("train", "Overlapping")),
            ("request", ("Ranges with a start and an end",)),
            ("scale(float*)", ("GPU 0: train", "Stream 7")),
            ("overlaps", ("GPU 0: train", "Stream 7")),
            ("memset", ("GPU 1", "Stream 9")),
            ("write fault", ("GPU 0: train", "GPU page faults")),
        ]:
            self.assertIn(
                ("rank 0: train", *path), [trace.path(one.track) for one in trace.named(name)], name
            )
        self.assertEqual([one.depth for one in trace.slices if one.start == 1000], [0, 1, 2] * 2)

    def test_ranks_with_equal_ids_stay_apart(self):
        trace = self.trace(self.job)
        tracks = trace.tracks.values()
        self.assertEqual(len({track.process.pid for track in tracks if track.HasField("process")}), 2)
        self.assertEqual(len({track.thread.tid for track in tracks if track.HasField("thread")}), 4)
        launched = [
            "scale(float*)",
            "overlaps",
            "copy host to device (pageable)",
            "memset",
            "graph 3",
            "replayed",
        ]
        self.assertCountEqual([work.name for _, work in trace.flows], launched * 2)

    def test_arguments(self):
        trace = self.trace(self.job, "--rank", "0")
        shape = {"grid": "10, 2, 1", "block": "256, 1, 1", "registers": 32}
        memory = {"static_shared_bytes": 1024, "dynamic_shared_bytes": 512}
        self.assertEqual(trace.named("scale(float*)")[0].args, {"correlation": 1, **shape, **memory})
        self.assertEqual(trace.named("replayed")[0].args, {"correlation": 8, "replayed": True})
        self.assertEqual(trace.named("cudaMalloc")[0].args, {"correlation": 9, "result": 2})
        self.assertEqual(trace.named("request")[0].args["domain"], "server")

    def test_counters(self):
        def counters(*words):
            return {
                path[-1]: points
                for path, points in self.trace(self.job, "--rank", "0", *words).counters.items()
            }

        self.assertEqual(
            counters(),
            {
                "Device memory allocated": [(500, 300), (600, 350), (17000, 50)],
                "Power": [(700, 70.5)],
                "DRAM": [(2000, 25), (4000, 0), (6000, 25), (7000, 0)],
                "DRAM read": [(2000, 4), (3000, 6), (4000, 0), (6000, 12), (7000, 0)],
                "Sampled: DRAM and links": [(2000, 1), (4000, 0), (6000, 1), (7000, 0)],
            },
        )
        self.assertEqual(counters("--from", "8us"), {"Device memory allocated": [(8000, 350), (17000, 50)]})
        self.assertEqual(counters("--device", "1"), {})

    def test_losses_are_shown(self):
        trace = self.trace(self.job)
        [quality] = [one for one in trace.slices if one.category == "quality"]
        self.assertEqual(trace.path(quality.track), ("warpsight: The data is incomplete",))
        self.assertEqual((quality.args["dropped_records"], quality.args["invalid_timestamps"]), (5, 2))
        warnings = [one.name for one in trace.slices if one.category == "warning"]
        self.assertEqual(warnings, stats(self.job)["quality"]["warnings"])

    def test_names_survive_the_clearing_of_interned_ones(self):
        trace = self.trace(self.scratch / "long")
        self.assertEqual(trace.clearings, 2)
        self.assertEqual(
            [int(one.name.split()[0]) for one in trace.slices if one.category == "range"], [*range(600), 0]
        )

    def test_gzip(self):
        plain = self.export("plain.pftrace", self.scratch / "long").read_bytes()
        self.assertTrue(
            gzip.decompress(self.export("out.pftrace.gz", self.scratch / "long").read_bytes()) == plain
        )


if __name__ == "__main__":
    unittest.main()
