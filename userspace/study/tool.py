# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The linkmmu command, and what it says that it has."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from report.errors import Failure

PROJECT = Path(__file__).resolve().parents[2]
# Other people's measurements, which the project does not carry.
INPUTS = Path(os.environ.get("LINKMMU_INPUTS") or PROJECT.parent / "shared" / "inputs")
# A workload that a size does not describe. It has an experiment of its own.
UNSIZED = ("moe",)


def _call(words: Sequence[str], output: IO[bytes] | int) -> subprocess.CompletedProcess[str]:
    return subprocess.run([PROJECT / "build" / "linkmmu", *words], cwd=PROJECT, text=True,
                          stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)


def run(words: Sequence[str], output: IO[bytes] | int = subprocess.PIPE) -> str:
    """Returns what it prints, unless that goes to a file."""
    result = _call(words, output)
    if result.returncode:
        raise Failure(f"linkmmu {shlex.join(words)} failed:\n{result.stderr.rstrip()}")
    return result.stdout or ""


def rst_table(rows: Sequence[Sequence[str]]) -> str:
    """For the manual. The first row is the header."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["=" * width for width in widths]
    return "\n".join("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip()
                     for row in (rule, rows[0], rule, *rows[1:], rule))


def _choices(*words: str) -> list[str]:
    """The command refuses "?" with all the words that it knows in that place."""
    refusal = _call(["run", *words, "--gpus", "2", "--size", "4K"], subprocess.PIPE).stderr
    if known := re.search(r"\(known: (.*?)\)", refusal):
        return known[1].split(", ")
    if "takes no --algo" in refusal:
        return []
    raise Failure(f"linkmmu run {shlex.join(words)} did not list its choices:\n{refusal}")


def collectives() -> dict[str, list[str]]:
    """Each built-in one, with its algorithms if it has a choice of them."""
    return {name: _choices(name, "--algo", "?") for name in _choices("?")
            if not name.startswith("--") and name not in UNSIZED}
