# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""NVIDIA's presets beside the published times of NCCL and of MoE kernels."""

from collections.abc import Iterator, Mapping, Sequence

from report import plot, units
from report.content import Cell, Chart, Listing, Section, View
from report.dimensions import group
from report.plot import Axis, Point, Series
from report.result import Result

from . import measurements, tool
from .measurements import BOARD, MOE, NODES, Measurement
from .results import Results

FILE = "hardware"
SCOPE = ("The measurements are warm runs. They check the links, NCCL and the MoE kernels, and say "
         "nothing of cold misses. Each kind of GPU has up to eight constants that are fitted to "
         "them. Above zero, the model is too slow.")


def _points() -> list[Measurement]:
    there = (tool.INPUTS / measurements.BOARD_CSV).exists()
    return measurements.read(tool.INPUTS) if there else []


def commands(largest: int, most_tokens: int) -> Iterator[tuple[str, str]]:
    """Only the smaller runs, since a guest is slow."""
    for command in dict.fromkeys(point.command for point in _points()
                                 if point.group in (BOARD, NODES, MOE)
                                 and point.amount <= (most_tokens if point.phase else largest)):
        yield f"{FILE}.jsonl", command


def model_us(point: Measurement, run: Result) -> float:
    if point.phase:
        return run.parts("moe.layers")[0].number(f"steady.{point.phase}.time_ns") / 1000
    return run.number("time_ns") / 1000


def _view(system: str, points: Sequence[Measurement], runs: Mapping[str, Result]) -> View:
    def hover(point: Measurement) -> str:
        time_us = model_us(point, runs[point.command])
        return (f"{point.curve}, {point.place}: measured {units.time(1000 * point.time_us)}, "
                f"model {units.time(round(1000 * time_us))} ({point.error(time_us):+.1%})")

    series = []
    for style, (name, curve) in enumerate(group(points, lambda one: one.operation).items()):
        ordered = sorted(curve, key=lambda one: one.amount)
        series += [
            Series(f"{name}, model", [Point(one.amount, model_us(one, runs[one.command]),
                                            hover(one), runs[one.command]) for one in ordered],
                   style=style),
            Series(f"{name}, measured", [Point(one.amount, one.time_us, hover(one))
                                         for one in ordered], dashed=True, style=style)]
    ticks = sorted({1 << round(one.amount * 1.01).bit_length() - 1 for one in points})
    x = (Axis("Tokens on each GPU", [(tick, str(tick)) for tick in ticks], log=True)
         if points[0].phase else Axis("Size", [(tick, units.size(tick)) for tick in ticks], log=True))
    return View(plot.lines(series, x, Axis("Time (us)", log=True)),
                f"The preset {points[0].preset}. Dotted lines are measured.", system)


def comparison(points: Sequence[Measurement], runs: Mapping[str, Result]) -> Section:
    """@runs is by command."""
    times = [model_us(point, runs[point.command]) for point in points]
    rows = [list(map(Cell, row)) for row in measurements.summary(points, times)]
    return Section("Against measured collectives", f"{SCOPE} {measurements.CREDIT}", [
        Listing("Errors of the model's times", measurements.SUMMARY, rows),
        *(Chart(name, [_view(system, shown, runs)
                       for system, shown in group(members, lambda one: one.system).items()])
          for name, members in group(points, lambda one: one.group).items())])


def hardware(results: Results) -> list[Section]:
    """None if the measurements were not at hand."""
    runs = results.by_command(FILE)
    points = [point for point in _points() if point.command in runs]
    return [comparison(points, runs)] if points else []
