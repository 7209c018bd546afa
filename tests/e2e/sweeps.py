# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the tests of sweeps share."""

import contextlib
import csv
import io
import json
import time
from pathlib import Path

SMALL = ["sweep", "alltoall", "--gpus", "8", "--size", "4K..16K"]
MOE = ["moe", "--model", "tests/samples/moe_config.json", "--gpus", "8"]


def json_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    return False


def children_of(process):
    return [*map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())]
