#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Fits the presets a100, h100 and b200 to measured times, and shows how far they are off.

Documentation/comparison.rst has the method, the results and the source of the measurements.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

LINKMMU = Path(__file__).resolve().parents[1] / "build" / "linkmmu"
PRESETS = ("a100", "h100", "b200")
SUMS_IN_SWITCH = ("h100", "b200")
COLUMNS = ("device", "op", "gpus", "bytes", "time_us")
MIB = 1 << 20
LAUNCH_BOUND = 64 << 10  # up to this size, nearly all of the time is the launch
RATE_BOUND = 128 * MIB  # from this size up, nearly all of it is sending
LARGEST_FROM_LOG = 1024 * MIB


class Measurement(NamedTuple):
    preset: str
    collective: str
    gpus: int
    size: int
    time_us: float


def read_csv(path: Path) -> list[Measurement]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        if not set(COLUMNS) <= set(rows.fieldnames or []):
            raise ValueError(f"{path}: the header must have {', '.join(COLUMNS)}")
        try:
            return [
                Measurement(preset, row["op"].replace("_", ""), int(row["gpus"]),
                            int(row["bytes"]), float(row["time_us"]))
                for row in rows for preset in PRESETS if preset in row["device"].lower()
            ]
        except ValueError as error:
            raise ValueError(f"{path}:{rows.line_num}: {error}") from None


def read_log(path: Path) -> list[Measurement]:
    """The out-of-place times in the output of nccl-tests."""
    measurements = []
    for test in path.read_text().split("Collective test starting: ")[1:]:
        collective = test[:test.index("_perf")].replace("_", "")
        ranks = re.findall(r"(?m)^# +rank .*", test.lower())
        rows = re.findall(r"(?m)^ *(\d+) +\d+ +\w+ +\w+ +-?\d+ +([\d.]+)", test)
        measurements += [
            Measurement(preset, collective, len(ranks), int(size), float(time_us))
            for preset in PRESETS if ranks and preset in ranks[0]
            for size, time_us in rows if int(size) <= LARGEST_FROM_LOG
        ]
    if not measurements:
        raise ValueError(f"{path}: no results of nccl-tests on {', '.join(PRESETS)}")
    return measurements


def simulate(point: Measurement, *options: str) -> Any:
    """A warm run, as those of nccl-tests are."""
    command = [str(LINKMMU), "run", point.collective, "--preset", point.preset, "--gpus",
               str(point.gpus), "--size", str(point.size), "--warmup", "1", "--backend", "local",
               "--json", *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def fit(preset: str, measurements: list[Measurement]) -> str:
    """The launch is the median excess of small sizes; the overhead stretches the large to fit."""
    points = [one for one in measurements if (one.preset, one.collective) == (preset, "alltoall")]
    small = [point for point in points if point.size <= LAUNCH_BOUND]
    large = [point for point in points if point.size >= RATE_BOUND]
    if not small or not large:
        raise ValueError(f"{preset} needs all-to-all times up to 64 KiB and from 128 MiB")

    bare = {point: simulate(point, "--set=fabric.launch=0ns", "--set=fabric.overhead=0")
            for point in small + large}
    bare_us = {point: run["time_ns"] / 1000 for point, run in bare.items()}
    launch_us = statistics.median(point.time_us - bare_us[point] for point in small)
    stretch = statistics.geometric_mean((point.time_us - launch_us) / bare_us[point]
                                        for point in large)
    request = int(bare[large[0]]["config"]["fabric.request"])
    return (f"{preset}: fabric.overhead = {round(request * (stretch - 1))}, "
            f"fabric.launch = {round(launch_us, 1):g}us")


def size_text(size: int) -> str:
    power = (size.bit_length() - 1) // 10
    return f"{size / 1024 ** power:g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def print_errors(measurements: list[Measurement], options: list[str]) -> None:
    """A table in reStructuredText of the modelled time over the measured one, less one."""
    errors = {
        (point.size, point.collective, point.preset):
            f"{simulate(point, *options)['time_ns'] / 1000 / point.time_us - 1:+.0%}"
        for point in measurements
    }
    columns = sorted({key[1:] for key in errors}, key=lambda key: (key[0], PRESETS.index(key[1])))
    widths = [7] + [len(collective) for collective, _ in columns]
    rule = ["=" * width for width in widths]
    rows = [rule, ["Size"] + [column[0] for column in columns],
            ["\\"] + [column[1] for column in columns], rule]
    rows += [[size_text(size)] + [errors.get((size, *column), "") for column in columns]
             for size in sorted({key[0] for key in errors})]
    for row in rows + [rule]:
        print("  ".join(cell.rjust(width) for cell, width in zip(row, widths)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help=f"a CSV with the columns {', '.join(COLUMNS)}; "
                        "with --errors also the output of nccl-tests, as a .log file")
    parser.add_argument("--errors", action="store_true",
                        help="fit nothing, and print the error of the built-in presets")
    parser.add_argument("--algo", help="with --errors: all-reduce alone, by this algorithm")
    args = parser.parse_args()

    try:
        measurements = (read_log if args.file.suffix == ".log" else read_csv)(args.file)
        if not args.errors:
            print("\n".join(fit(preset, measurements) for preset in PRESETS))
        elif args.algo:
            presets = SUMS_IN_SWITCH if args.algo == "switch" else PRESETS
            print_errors([point for point in measurements
                          if point.collective == "allreduce" and point.preset in presets],
                         ["--algo", args.algo])
        else:
            print_errors(measurements, [])
    except (OSError, ValueError, csv.Error, subprocess.CalledProcessError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
