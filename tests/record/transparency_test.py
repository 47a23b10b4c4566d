"""What a shell or a supervisor sees of a program under `record` is what it sees of the program alone."""

import os
import pty
import select
import signal
import subprocess
import tempfile
import time
import unittest
from contextlib import suppress
from pathlib import Path

BUILD = Path(os.environ["WARPSIGHT_BUILD"])
RECORD = [str(BUILD / "bin/warpsight"), "record", "--no-calibrate", "-q"]
APP = str(BUILD / "tests/bin/scripted_target")


def state_of(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    return "Z"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class UnderASupervisor(Case):
    def start(self, script, *options, **how):
        """Returns the launcher and the program's pid."""
        command = [*RECORD, *options, "sh", "-c", f"echo $$; {script}"]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        launcher = subprocess.Popen(command, cwd=self.folder, text=True, process_group=0, **streams, **how)
        self.addCleanup(launcher.__exit__, None, None, None)
        self.addCleanup(launcher.kill)
        return launcher, int(launcher.stdout.readline())

    def test_killing_the_launcher_kills_the_program(self):
        launcher, program = self.start("exec sleep 60")
        launcher.kill()
        self.wait_until(lambda: state_of(program) == "Z")

    def test_the_signal_of_a_fault_is_passed_on(self):
        launcher, _ = self.start("ulimit -c 0; exec sleep 60")
        launcher.send_signal(signal.SIGBUS)
        self.assertEqual(launcher.wait(30), 128 + signal.SIGBUS)

    def test_both_stop_and_go_on_whichever_is_told(self):
        launcher, program = self.start("read line; exit 7")
        for pid, stop in (
            (launcher.pid, signal.SIGTSTP),
            (program, signal.SIGSTOP),
            (-launcher.pid, signal.SIGTSTP),
        ):
            os.kill(pid, stop)
            self.wait_until(lambda: state_of(program) == state_of(launcher.pid) == "T")
            os.kill(pid, signal.SIGCONT)
            self.wait_until(lambda: "T" not in (state_of(program), state_of(launcher.pid)))
        launcher.stdin.close()
        self.assertEqual(launcher.wait(30), 7)

    def test_a_signal_to_the_parent_reaches_the_launchers(self):
        got = []
        self.addCleanup(
            signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, lambda *_: got.append(1))
        )
        launcher, _ = self.start("kill -USR1 $PPID; read line; exit 7")
        self.wait_until(lambda: got)
        launcher.stdin.close()
        self.assertEqual(launcher.wait(30), 7)

    def test_signals_to_the_programs_group_stay_in_it(self):
        got = []
        earlier = signal.signal(signal.SIGUSR1, lambda *_: got.append(1))
        self.addCleanup(signal.signal, signal.SIGUSR1, earlier)
        script = "trap '' USR1 TERM; kill $PPID; for i in $(seq 300); do kill -USR1 0; done; sleep 0.3"
        launcher, _ = self.start(script)
        self.assertEqual((launcher.wait(30), got), (0, []))

    def test_a_group_that_is_continued_at_once_goes_on(self):
        launcher, _ = self.start("read line; exit 7")
        for _ in range(2000):
            os.killpg(launcher.pid, signal.SIGTSTP)
            os.killpg(launcher.pid, signal.SIGCONT)
        launcher.stdin.close()
        self.assertEqual(launcher.wait(30), 7)

    def test_a_program_with_a_group_of_its_own_stops_with_its_children(self):
        launcher, _ = self.start("exec timeout 60 sh -c 'echo $$; exec sleep 60'")
        worker = int(launcher.stdout.readline())
        os.killpg(launcher.pid, signal.SIGTSTP)
        self.wait_until(lambda: state_of(worker) == state_of(launcher.pid) == "T")
        os.killpg(launcher.pid, signal.SIGCONT)
        self.wait_until(lambda: state_of(worker) != "T")
        launcher.terminate()
        self.wait_until(lambda: state_of(worker) == "Z")

    def test_a_pipe_that_the_program_closes_ends(self):
        launcher, _ = self.start("exec >&-; read line")
        self.assertTrue(select.select([launcher.stdout], [], [], 30)[0])
        self.assertEqual((launcher.stdout.read(), launcher.poll()), ("", None))

    def test_no_further_run_follows_one_that_was_told_to_end(self):
        for series in ["--repeat", "3"], ["--deep"]:
            script = f"trap 'exit 0' TERM; {APP} init launch:1; echo ready; while true; do sleep 0.01; done"
            launcher, _ = self.start(script, *series)
            launcher.stdout.readline()
            launcher.terminate()
            out, err = launcher.communicate(timeout=30)
            self.assertEqual((launcher.returncode, out), (0, ""))
            self.assertIn("was interrupted", err)


class AtATerminal(Case):
    def setUp(self):
        super().setUp()
        self.shell, self.terminal = pty.fork()
        if self.shell == 0:
            os.chdir(self.folder)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            variables = {"TERM": "dumb", "HISTFILE": "", "record": " ".join(RECORD), "app": APP}
            os.execvpe("bash", ["bash", "--norc", "-i"], os.environ | variables)
        self.addCleanup(os.waitpid, self.shell, 0)
        self.addCleanup(os.close, self.terminal)
        self.shown = ""

    def type(self, keys, until):
        def is_shown():
            if select.select([self.terminal], [], [], 0)[0]:
                self.shown += os.read(self.terminal, 4096).decode()
            return until in self.shown[begin:]

        begin = len(self.shown)
        os.write(self.terminal, keys.encode())
        self.wait_until(is_shown)

    def test_ctrl_c_ends_a_loop(self):
        self.type(
            "PS1='status $?. '; for i in 1 2; do $record $app init say:run$i sleep:60000; done\n", "run1"
        )
        self.type("\x03", "status 130.")
        self.assertNotIn("run2", self.shown)

    def test_a_program_that_stops_itself_gives_the_prompt_back(self):
        self.type("$record $app init raise:20 say:again$((1 + 1))\n", "Stopped")
        self.type("fg\n", "again2")

    def test_ctrl_z_stops_the_job(self):
        self.type("$record $app init say:ready$((1 + 1)) await:go say:again$((1 + 1))\n", "ready2")
        self.type("\x1a", "Stopped")
        self.type("touch go; fg\n", "again2")


if __name__ == "__main__":
    unittest.main()
