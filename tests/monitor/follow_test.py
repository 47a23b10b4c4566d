"""Recordings that grow, roll, break and vanish give the figures of `stats`."""

import random
import shutil
import subprocess
import unittest

from common import COUNTERS, MS, SOURCE, TARGET, Case, kernels, report, run, wst


class Follow(Case):
    def test_real_recordings(self):
        for name in ("complex_target", "pitfalls/no_overlap.default/slow", "kernels_target"):
            with self.subTest(name):
                folder = SOURCE / "examples/recordings" / name
                self.assert_equals_stats(self.once(folder), folder)

    def test_hardware_counters(self):
        metrics = self.once(COUNTERS)
        replayed = [
            (kernel["name"], name, figures)
            for kernel in report("kernels", COUNTERS)["kernels"]
            for name, figures in kernel["metrics"].items()
            if name == "flop_count_sp" and figures["method"] == "replay"
        ]
        self.assertGreater(len(replayed), 3)
        for kernel, name, _ in replayed:
            self.assertIn(
                metrics.total("kernel_metric", kernel=kernel, metric=name),
                [f["max"] for k, _, f in replayed if k == kernel],
            )
        self.assertGreater(metrics.total("sampled_bytes_total", quantity="dram_read"), 1e9)
        load = metrics.total("sampled_load_seconds_total", quantity="dram")
        self.assertTrue(0 < load < metrics.total("sampled_seconds_total", quantity="dram"))

    def test_a_file_that_grows_by_odd_pieces(self):
        rows = [("copy", 0, 50, 4096, 1), ("sync", 0, 700, 3), ("sync", 0, 900, 2)]
        for step in range(6):
            rows += [*kernels(["a", f"k{step}"], step * 10 * MS), ("checkpoint", step * 10 * MS, step)]
        content = wst(*rows, rank=3, world_size=5)
        self.serve()
        with open(self.folder / "a.wst", "wb", buffering=0) as file:
            for at in range(0, len(content), 37):
                file.write(content[at : at + 37])
                self.scrape()
                if at % 5 == 0:
                    self.pause()
        self.until(lambda: self.scrape().total("dropped_records_total") == 5)
        self.assert_equals_stats(self.last)
        self.assertEqual(
            self.last.total("kernel_calls_total", job="run", host="node", rank="3", device="0"), 12
        )
        self.assertEqual(
            self.last.by("kind", "sync_seconds_total"), {"stream": 700e-9, "event": 0, "context": 0}
        )
        self.assertEqual([self.last.total(n) for n in ("damaged_chunks_total", "missing_ranks")], [0, 4])
        self.assertIsNone(self.last.total("gpu_faults_total"))
        self.assertEqual(self.monitor.log().count("\n"), 2)  # where it serves, and that it waits

    def pause(self):
        """For a round of the monitor."""
        with self.assertRaises(subprocess.TimeoutExpired):
            self.monitor.wait(0.025)

    def test_a_live_recording_that_rolls_and_drops_files(self):
        self.serve()
        steps = ["init", "named:first"]
        for step in range(1, 51):
            steps += ["launch:15000", f"await:{self.scratch}/{step}" if step % 10 == 0 else "sleep:10"]
        recorder = self.record(["--max-size", "1MB"], [*steps, "drop:7", "named:last"])
        for step in range(10, 51, 10):
            self.reach("kernel_calls_total", 1 + 15000 * step)
            (self.scratch / str(step)).touch()
        self.assertEqual(recorder.wait(), 0)
        self.reach("kernel_calls_total", 750_002)
        self.reach("dropped_records_total", 7)
        self.assertEqual(
            self.last.by("kernel", "kernel_calls_total"), {"first": 1, "work()": 750_000, "last": 1}
        )
        self.assertLess(report("stats", self.folder)["totals"]["kernels"], 750_000)
        self.assertEqual(self.last.total("missed_files_total"), 0)

    def test_graphs_and_faults(self):
        self.assertEqual(
            self.record(
                ["--graphs", "graph", "--unified-memory"], ["init", "graph:3", "round-trip:4", "tick:2"]
            ).wait(),
            0,
        )
        metrics, unified = self.once(), report("memory", self.folder)["unified"]
        self.assert_equals_stats(metrics)
        self.assertEqual(metrics.total("graph_launches_total"), 1)
        self.assertGreater(unified["gpu_faults"], 0)
        self.assertEqual(metrics.total("gpu_faults_total"), unified["gpu_faults"])
        self.assertEqual(metrics.total("cpu_faults_total"), unified["cpu_faults"])
        self.assertEqual(
            metrics.total("migrated_bytes_total", direction="host_to_device"), unified["htod_bytes"]
        )

    def test_busy_time_of_work_that_arrives_out_of_order(self):
        chance = random.Random(1)
        work = [(s, s + chance.choice([50] * 200 + [4000])) for s in chance.sample(range(1, 4 * MS), 15000)]
        work += [(4 * MS + s, 4 * MS + s + 50) for s in range(0, 2 * MS, 200)] + [(4 * MS + 333, 6 * MS + 1)]
        rows = []
        for i, (start, end) in enumerate(sorted(work, key=lambda interval: interval[1])):
            rows += [("kernel", "k", start, end)] + [("checkpoint", end - 5000, 0)] * (i % 500 == 499)
        self.put("a.wst", wst(*rows))
        exact = report("stats", self.folder)["totals"]["gpu_busy_ns"]
        self.assertAlmostEqual(self.once().total("gpu_busy_seconds_total") * 1e9, exact, delta=exact / 1000)

    def test_names_among_many_strings(self):
        rows = [
            row
            for i in range(1500)
            for row in [("string", f"step {i}")] + kernels([f"k{i}"], i) * (i % 100 == 0)
        ]
        self.put("a.wst", wst(*rows, *kernels(["k0", "k700"])))
        self.assert_equals_stats(self.once())

    def test_duty_estimates_stand_beside_what_was_traced(self):
        windows = [("window", 0, 11 * MS), ("window", 100 * MS, 112 * MS)]
        self.put(
            "a.wst", wst(*windows, *kernels("abc"), capture="duty", duty_traced=10 * MS, duty_period=100 * MS)
        )
        metrics, stats = self.once(), report("stats", self.folder)
        self.assert_equals_stats(metrics)
        self.assertEqual(metrics.total("traced_seconds_total"), 0.023)
        for kernel in stats["kernels"]:
            estimate = metrics.total("estimated_kernel_seconds_total", kernel=kernel["name"])
            self.assertEqual(round(estimate * 1e9), kernel["estimated_total_ns"])

    def test_faults_are_recorded_between_windows_and_so_not_scaled(self):
        script = ["init", *["round-trip:2", "sleep:10"] * 60]
        options = ["-q", "--no-calibrate", "--duty", "20ms/100ms", "--unified-memory"]
        run("record", *options, "-o", self.folder, TARGET, *script)
        names = {name for name, _ in self.once()}
        self.assertLessEqual({"gpu_faults_total", "estimated_kernel_calls_total"}, names)
        self.assertEqual([name for name in names if "estimated" in name and "fault" in name], [])

    def test_a_run_with_counters_counts_once_it_has_replaced_the_plain_one(self):
        self.put("a.wst", wst(*kernels("ab")))
        self.serve()
        self.until(lambda: self.scrape().total("kernel_calls_total") == 2)
        (self.folder / "a.wst").unlink()
        self.put("b.wst", wst(*kernels("abc"), process=2, metrics="ipc"))
        self.until(lambda: self.scrape().total("kernel_calls_total") == 5)
        self.assertEqual(self.last.total("kernel_calls_total", kernel="c"), 1)

    def test_what_rolling_left_of_a_window_stands_for_as_much_of_its_period(self):
        # The file was made at 0, in the last fifth of a window.
        windows = [("window", 2**64 - 8 * MS, 2 * MS), ("window", 150 * MS, 160 * MS)]
        duty = {"capture": "duty", "duty_traced": 10 * MS, "duty_period": 100 * MS, "max_size": 10**6}
        self.put("a.000005.wst", wst(*windows, *kernels("ab"), sequence=5, **duty))
        metrics, stats = self.once(), report("stats", self.folder)
        self.assertEqual((stats["estimates"]["traced_ns"], stats["estimates"]["scale"]), (12 * MS, 10))
        self.assertEqual(metrics.total("traced_seconds_total"), 0.012)
        self.assertAlmostEqual(metrics.total("estimated_kernel_calls_total"), 20)
        self.assertIn("windows alone", report("kernels", self.folder)["quality"]["warnings"][-1])

    def test_kernels_beyond_the_top_are_other_and_heavy_latecomers_find_room(self):
        self.put("a.wst", wst(*kernels([f"k{i}" for i in range(300)])))
        self.serve("--top", "2")
        self.assertEqual(self.last.by("kernel", "kernel_calls_total"), {"k299": 1, "k298": 1, "other": 298})
        for i, name in enumerate(["k0", "late", "later"], 1):
            self.put(
                f"{i}.wst", wst(("kernel", name, 1, i * 1000 * MS), ("kernel", "light", 1, 2), process=1 + i)
            )
            self.reach("kernel_calls_total", 300 + 2 * i)
        expected = {"k299": 1, "k298": 1, "k0": 1, "late": 1, "other": 302}
        self.assertEqual(self.last.by("kernel", "kernel_calls_total"), expected)
        self.assertIn("the kernel later takes much time", self.monitor.log())

    def test_a_folder_that_vanishes_returns_and_is_recorded_again(self):
        self.put("a.wst", wst(*kernels("ab")))
        self.serve()
        self.folder.rename(self.scratch / "away")
        self.reach("folder_readable", 0)
        self.assertIn(f"cannot read the folder {self.folder}: No such file", self.monitor.log())
        (self.scratch / "away").rename(self.folder)
        self.reach("folder_readable", 1)
        self.assertEqual(self.last.total("kernel_calls_total"), 2)
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        self.put("a.wst", wst(*kernels("abc"), process=2))
        self.reach("kernel_calls_total", 5)

    def test_losses_are_counted_once(self):
        self.put("a.000000.wst", wst(("loss", 5, "a loss"), ("kernel", "bad", 9, 3), ("checkpoint", 9, 2)))
        self.serve("--metric-filter", "kernel_calls")
        self.put("a.000003.wst", wst(("loss", 5, "a loss"), *kernels("a"), ("checkpoint", 9, 3), sequence=3))
        damaged = bytearray(wst(*kernels("b"), ("checkpoint", 9, 0), process=2))
        damaged[damaged.index(b"ck\xf7\x01\0\0\0") + 10] ^= 1
        self.put("b.wst", damaged)
        self.put("c.wst", b"not a recording" * 10)
        self.reach("unreadable_files", 1)
        expected = {
            "kernel_calls_total": 2,
            "missed_files_total": 2,
            "dropped_records_total": 5,
            "unreadable_files": 1,
        }
        expected |= {"damaged_chunks_total": 1, "invalid_timestamps_total": 1, "collector_losses_total": 1}
        self.assertEqual({name: self.last.total(name) for name, _ in self.last}, expected)
        for words in (
            "a loss",
            "b.wst is damaged",
            "c.wst is not a warpsight recording",
            "larger --max-size",
        ):
            self.assertEqual(self.monitor.log().count(words), 1, words)


if __name__ == "__main__":
    unittest.main()
