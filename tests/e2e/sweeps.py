# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the tests of sweeps share."""

import csv
import io
import json

SMALL = ["sweep", "alltoall", "--gpus", "8", "--size", "4K..16K"]
MOE = ["moe", "--model", "tests/samples/moe_config.json", "--gpus", "8"]


def json_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))
