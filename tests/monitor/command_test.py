"""The table in the terminal, and wrong usage."""

import fcntl
import os
import signal
import struct
import subprocess
import termios
import unittest

from common import ENVIRONMENT, HOSTILE, MS, WARPSIGHT, Case, kernels, run, wst


class Command(Case):
    def test_the_table_marks_estimates_and_losses(self):
        rows = [("window", 0, 10 * MS), *kernels(HOSTILE), ("checkpoint", 9, 4)]
        self.put("a.wst", wst(*rows, duty_traced=10 * MS, duty_period=100 * MS))
        table = run("monitor", self.folder, "--once").stdout
        self.assertRegex(table, r'1\.00 us +1 +~10\.0 us +say ?"hi"')
        self.assertIn("dropped while recording: 4", table)
        self.assertIn("two\\nlines", table)
        self.assertNotIn("\x1b", table)

    def test_the_live_table_fits_the_terminal_and_puts_recent_work_first(self):
        self.put("a.wst", wst(*kernels([f"k{i}" for i in range(100)])))
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 20, 80, 0, 0))
        command = [WARPSIGHT, "monitor", self.folder, "--interval", "50ms"]
        top = subprocess.Popen(command, stdout=theirs, env=ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": "1"})
        self.addCleanup(top.kill)
        os.close(theirs)

        def frame():
            text = b""
            while not text.endswith(b"\x1b[J"):
                text += os.read(ours, 1)
            return text.decode().replace("\x1b[K", "")

        self.assertRegex(frame(), r"name\r\n.* k99\r\n")
        self.put("b.wst", wst(*kernels(["fresh"]), process=2))
        shown = self.until(lambda: "fresh" in (text := frame()) and text)
        self.assertRegex(shown, r"name\r\n +100.* fresh\r\n.* k99\r\n")
        self.assertEqual(shown.count("\n"), 19)
        top.send_signal(signal.SIGINT)
        self.assertEqual(top.wait(20), 0)

    def test_a_port_in_use(self):
        self.serve()
        done = run("monitor", self.folder, "--prometheus", self.url.split("/")[2])
        self.assertEqual(done.returncode, 2)
        self.assertIn("Address already in use. Give --prometheus another port", done.stderr)
        self.monitor.terminate()
        self.assertEqual(self.monitor.wait(20), 0)

    def test_odd_names_stay_apart(self):
        long = "x" + "é" * 5000
        self.put("a.wst", wst(*kernels(["other", "", "bad\udcff", long + "1", long + "2"])))
        names = sorted(self.once().by("kernel", "kernel_calls_total"))
        self.assertEqual(names[:3], ["(no name)", "bad\ufffd", "other (kernel)"])
        self.assertEqual([len(name.encode()) in range(4090, 4097) for name in names[3:]], [True, True])

    def test_repeats_add_up_as_they_come_and_an_empty_folder_is_told(self):
        self.serve()
        self.assertIn("holds no .wst file yet", self.monitor.log())
        for number in (1, 2):
            (self.folder / f"repeat-{number}").mkdir()
            self.put(f"repeat-{number}/a.wst", wst(*kernels(["k"]), process=number))
            self.reach("kernel_calls_total", number)
        self.assertEqual(self.monitor.log().count("the counters add them up"), 1)

    def test_wrong_usage(self):
        self.put("file", b"")
        for words, message in [
            (["--once"], "holds no recording"),
            ([self.folder / "file"], "is not a folder"),
            ([self.folder], "two folders"),
            (["--prometheus", ":99999"], "[HOST]:PORT"),
            (["--prometheus", ":0", "--once"], "no time to scrape"),
            (["--prometheus", "-", "--metric-filter", "("], "--metric-filter"),
            (["--prometheus", "-", "--metric-filter", "nothing"], "matches no metric"),
            (["--metric-filter", "kernel"], "Add --prometheus"),
            (["--interval", "0"], "--interval"),
            (["--top", "0"], "--top"),
            (["--influx-queue", "1MB"], "goes with --influx"),
        ]:
            with self.subTest(words):
                done = run("monitor", self.folder, *words)
                self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1))
                self.assertIn(message, done.stderr)


if __name__ == "__main__":
    unittest.main()
