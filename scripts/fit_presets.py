#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Fits NVIDIA's presets to measured times, or shows how far they are off.

Documentation/comparison.rst has the method, the results and the sources of the measurements.
"""

import argparse
import functools
import json
import math
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "userspace"))

from report.errors import Failure  # noqa: E402
from report.page import render  # noqa: E402
from report.result import Result, flatten  # noqa: E402
from study import hardware, measurements, tool  # noqa: E402
from study.measurements import BOARD, GIB, MIB, MOE, NODES, RACK, Measurement  # noqa: E402


@dataclass(frozen=True)
class Constant:
    key: str
    start: float
    unit: str = ""
    most: float = math.inf

    def setting(self, value: float) -> str:
        return f"{self.key}={value:g}{self.unit}"


def rounded(value: float) -> float:
    """To two digits, since the data can tell no more."""
    return float(f"{value:.2g}")


@dataclass(frozen=True)
class Stage:
    """Constants that are fitted together, to some of the points, with those before them fixed."""

    constants: Sequence[Constant]
    takes: Callable[[Measurement], bool]


def on_board(point: Measurement) -> bool:
    return point.group == BOARD and point.amount <= 512 * MIB


def of_moe(point: Measurement) -> bool:
    return point.group == MOE and point.amount <= 512


LAUNCH = Constant("fabric.launch", 10, "us")
EFFICIENCY = Constant("nccl.efficiency", 0.85, most=1)
RATE = Constant("nccl.channel_rate", 25, "GB/s")
SIMPLE_STEP = Constant("nccl.simple_step", 1.5, "us")
LL_STEP = Constant("nccl.ll_step", 0.3, "us")
MOE_LAUNCH = Constant("moe.launch", 15, "us")

# By kind of GPU: its presets, and the stages of its fit.
KINDS: dict[str, tuple[Sequence[str], Sequence[Stage]]] = {
    "a100": (["a100"], [
        Stage([LAUNCH, EFFICIENCY, RATE, SIMPLE_STEP, LL_STEP,
               Constant("nccl.ll128_step", 1.4, "us"), Constant("nccl.least_part", 512, "K")],
              on_board)]),
    "h100": (["h100", "h100-ib"], [
        Stage([LAUNCH, EFFICIENCY, RATE, SIMPLE_STEP], on_board),
        Stage([Constant("nccl.net_step", 7, "us")],
              lambda point: point.group == NODES and point.amount <= 128 * MIB),
        Stage([MOE_LAUNCH, Constant("moe.efficiency", 0.6, most=1)], of_moe)]),
    "b200": (["b200", "nvl72"], [
        Stage([LAUNCH, EFFICIENCY, RATE, SIMPLE_STEP, LL_STEP,
               Constant("nccl.switch_efficiency", 0.7, most=1)], on_board),
        Stage([MOE_LAUNCH, Constant("moe.barrier", 5, "us")], of_moe)]),
}

# In each round, a constant changes by no more than this factor.
REACHES = 1.8, 1.4, 1.15
# The bars are for the median and for the worst. This power of the errors minds both.
POWER = 4


@functools.cache
def run(command: str) -> Result:
    output = tool.run([*shlex.split(command), "--backend", "local", "--workers", "1"])
    return Result(dict(flatten(json.loads(output))), command, 1)


def run_all(points: Sequence[Measurement], settings: Sequence[str]) -> dict[str, Result]:
    commands = list(dict.fromkeys(point.command for point in points))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(commands, pool.map(
            lambda command: run(" --set ".join([command, *settings])), commands)))


def simulate(points: Sequence[Measurement], settings: Sequence[str]) -> list[float]:
    runs = run_all(points, settings)
    return [hardware.model_us(point, runs[point.command]) for point in points]


def best_step(errors: Sequence[float], slopes: Sequence[Sequence[float]],
              ranges: Sequence[tuple[float, float]]) -> list[float]:
    """The changes, each in its range, that leave the least error if the slopes hold."""
    def loss(step: Sequence[float]) -> float:
        return sum((error + sum(change * slope[point] for change, slope in zip(step, slopes)))
                   ** POWER for point, error in enumerate(errors))

    step = [0.0] * len(slopes)
    for _ in range(30):
        for index, (low, high) in enumerate(ranges):
            step = min(([*step[:index], low + (high - low) * part / 60, *step[index + 1:]]
                        for part in range(61)), key=loss)
    return step


def fit_stage(stage: Stage, points: Sequence[Measurement], fixed: Sequence[str]) -> list[str]:
    """Runs are dear, so each round takes one for each constant, and goes by their slopes."""
    def settings_of(values: dict[Constant, float]) -> list[str]:
        return [constant.setting(value) for constant, value in values.items()]

    def errors_at(values: dict[Constant, float]) -> list[float]:
        times = simulate(points, [*fixed, *settings_of(values)])
        return [point.error(time_us) for point, time_us in zip(points, times)]

    best = {constant: constant.start for constant in stage.constants}
    for reach in map(math.log, REACHES):
        errors, slopes = errors_at(best), []
        for constant, value in best.items():
            lower = rounded(value / 1.15)
            slopes.append([(here - there) / math.log(value / lower) for here, there
                           in zip(errors, errors_at(best | {constant: lower}))])
        step = best_step(errors, slopes, [(-reach, min(reach, math.log(constant.most / value)))
                                          for constant, value in best.items()])
        tried = [{constant: rounded(value * math.exp(share * change))
                  for (constant, value), change in zip(best.items(), step)} for share in (1, 0.5)]
        best = min([best, *tried], key=lambda one: sum(error ** POWER for error in errors_at(one)))
    return settings_of(best)


def fit(kind: str, points: Sequence[Measurement]) -> list[str]:
    presets, stages = KINDS[kind]
    settings: list[str] = []
    for stage in stages:
        settings += fit_stage(stage, [point for point in points
                                      if point.preset in presets and stage.takes(point)], settings)
    return settings


def print_errors(points: Sequence[Measurement], args: argparse.Namespace) -> None:
    times = simulate(points, args.set)
    if args.points:
        for point, time_us in zip(points, times):
            print(f"{point.curve:36} {point.place:>11} {point.time_us:10.1f} us "
                  f"{time_us:10.1f} us {point.error(time_us):+7.1%}")
    print(tool.rst_table([measurements.SUMMARY, *measurements.summary(points, times)]))
    if args.report:
        runs = run_all(points, args.set)
        args.report.write_bytes(render("NVIDIA's presets against measurements", "",
                                       [hardware.comparison(points, runs)], list(runs.values())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="which has nccl_tests/ and measured/")
    parser.add_argument("--gpu", choices=KINDS, action="append", help="only this kind of GPU")
    parser.add_argument("--errors", action="store_true",
                        help="fit nothing, and print the errors of the built-in presets")
    parser.add_argument("--points", action="store_true", help="with --errors: list every point")
    parser.add_argument("--report", type=Path, metavar="FILE.html",
                        help="with --errors: plot the model against the data")
    parser.add_argument("--largest", type=int, default=GIB, metavar="BYTES",
                        help="with --errors: leave out larger ones, but for a rack's (1 GiB)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE",
                        help="with --errors: change a key in every run")
    args = parser.parse_args()
    kinds = args.gpu or list(KINDS)

    try:
        points = measurements.read(args.directory)
        if args.errors:
            presets = [preset for kind in kinds for preset in KINDS[kind][0]]
            print_errors([point for point in points if point.preset in presets
                          and (point.amount <= args.largest or point.group == RACK)], args)
        else:
            for kind in kinds:
                print(f"{kind}:", *fit(kind, points), flush=True)
    except (OSError, Failure) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
