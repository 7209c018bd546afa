# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The line that a terminal shows while a command takes long."""

import contextlib
import os
import pty
import re
import select
import signal
import subprocess

import pytest

from conftest import HANG_SECONDS
from sweeps import SMALL

pytestmark = pytest.mark.host_only

CLEAR = b"\r\x1b[K"
LONG = "alltoall --gpus 8 --size 32G --set fabric.merge=false --set fabric.burst=1K --workers 1"


class Terminal:
    def __init__(self, process, screen):
        self.process, self.screen, self.shown = process, screen, b""

    def read(self):
        """Nothing, once the command has ended."""
        assert select.select([self.screen], [], [], HANG_SECONDS)[0], self.shown
        with contextlib.suppress(OSError):
            self.shown += (more := os.read(self.screen, 4096))
            return more
        return b""

    def wait_for(self, pattern):
        while not re.search(pattern, self.shown):
            assert self.read(), self.shown

    def at_end(self):
        while self.read():
            pass
        return self.shown


@contextlib.contextmanager
def on_terminal(linkmmu, *words, **how):
    screen, terminal = pty.openpty()
    with subprocess.Popen([linkmmu.path, *words, "--backend", "local"], stderr=terminal,
                          stdout=subprocess.DEVNULL, env={**os.environ, "TERM": "xterm"},
                          **how) as process:
        os.close(terminal)
        try:
            yield Terminal(process, screen)
        finally:
            process.kill()
            os.close(screen)


@pytest.mark.parametrize("command", ["run", "size", "run --sensitivity"])
def test_a_long_run_shows_how_far_it_is_and_a_signal_clears_that(linkmmu, command):
    with on_terminal(linkmmu, *command.split(), *LONG.split()) as terminal:
        terminal.wait_for(rb"\d+%, \d+ s so far: alltoall")
        terminal.process.terminate()
        assert terminal.at_end().endswith(CLEAR) and terminal.process.wait() == -signal.SIGTERM


def test_a_signal_still_removes_a_partial_file(linkmmu, tmp_path):
    words = [*LONG.split(), "--set", "node_gpus=8", "--trace", tmp_path / "trace.csv"]
    with on_terminal(linkmmu, "run", *words) as terminal:
        terminal.wait_for(b"so far")
        assert os.listdir(tmp_path)
        terminal.process.terminate()
        assert terminal.at_end().endswith(CLEAR) and not os.listdir(tmp_path)


def test_a_sweep_moves_on_inside_a_point(linkmmu):
    with on_terminal(linkmmu, "sweep", *LONG.split()) as terminal:
        terminal.wait_for(rb"0 of 1 done, [1-9]\d?%, [^:]* left: alltoall")


def test_a_sweep_counts_its_points_and_leaves_nothing(linkmmu):
    with on_terminal(linkmmu, *SMALL, "--workers", "1") as terminal:
        assert re.search(b"2 of 3 done, [0-9]+%, [^:]* left: alltoall --gpus 8 --size 16K",
                         terminal.at_end())
        assert terminal.shown.endswith(CLEAR)


@pytest.mark.parametrize("words, text, stage", [
    ("run --matrix /dev/stdin", b"0 64\n64 0\n", b"building"),
    ("replay -", b"npa\n0\n", b"reading")])
def test_a_slow_input_shows_too(linkmmu, words, text, stage):
    with on_terminal(linkmmu, *words.split(), stdin=subprocess.PIPE) as terminal:
        terminal.wait_for(b"s so far: " + stage)
        terminal.process.communicate(text)
        assert terminal.at_end().endswith(CLEAR) and terminal.process.returncode == 0


def test_a_short_run_shows_nothing(linkmmu):
    with on_terminal(linkmmu, "run", "alltoall", "--gpus", "2", "--size", "4K") as terminal:
        assert terminal.at_end() == b""


def test_a_long_run_shows_nothing_off_a_terminal(linkmmu):
    with subprocess.Popen([linkmmu.path, "run", *LONG.split(), "--backend", "local"],
                          stderr=subprocess.PIPE) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1.5)
        process.terminate()
        assert process.stderr.read() == b""
