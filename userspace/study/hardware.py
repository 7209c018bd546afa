# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""NVIDIA's presets beside the published times of NCCL and of MoE kernels."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence

from report import plot, units
from report.content import Cell, Chart, Listing, Section, View
from report.dimensions import group
from report.plot import Axis, Point, Series
from report.result import Result

from . import measurements, tool
from .measurements import BOARD, MOE, NODES, Measurement
from .results import Results

FILE = "hardware"
LEAST_ERROR_SHOWN = 10  # percent, so that a trifle does not look like a cliff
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


def _axis(points: Sequence[Measurement]) -> Axis:
    ticks = sorted({1 << round(one.amount * 1.01).bit_length() - 1 for one in points})
    if points[0].phase:
        return Axis("Tokens on each GPU", [(tick, str(tick)) for tick in ticks], log=True)
    return Axis("Size", [(tick, units.size(tick)) for tick in ticks], log=True)


def _views(label: str, points: Sequence[Measurement], runs: Mapping[str, Result]) -> list[View]:
    """The times, and then the errors, which a logarithmic axis of times all but hides."""
    model = {one: model_us(one, runs[one.command]) for one in points}
    errors = {one: one.error(model[one]) for one in points}

    def line(curve: Sequence[Measurement], of: Callable[[Measurement], float],
             say: Callable[[Measurement], str]) -> list[Point]:
        return [Point(one.amount, of(one), f"{one.operation}, {one.place}: {say(one)}",
                      runs[one.command]) for one in sorted(curve, key=lambda one: one.amount)]

    def modelled(one: Measurement) -> str:
        return f"model {units.rough_time(1000 * model[one])} ({errors[one]:+.1%})"

    def measured(one: Measurement) -> str:
        return f"measured {units.rough_time(1000 * one.time_us)}"

    times, misses = [], []
    for style, (name, curve) in enumerate(group(points, lambda one: one.operation).items()):
        times += [Series(f"{name}, model", line(curve, model.__getitem__, modelled), style=style),
                  Series(f"{name}, measured", line(curve, lambda one: one.time_us, measured),
                         dashed=True, style=style)]
        misses.append(Series(name, line(curve, lambda one: 100 * errors[one], modelled)))
    worst = max(points, key=lambda one: abs(errors[one]))
    median = statistics.median(abs(error) for error in errors.values())
    caption = (f"The median error is {median:.1%}, and the worst {errors[worst]:+.1%} "
               f"({worst.operation}, {worst.place}).")
    reach = max(LEAST_ERROR_SHOWN, 100 * abs(errors[worst]))
    label = f"{label}, preset={points[0].preset}"
    return [View(plot.lines(times, _axis(points), Axis("Time (µs)", log=True)),
                 f"Dotted lines are measured. {caption}", f"times on {label}"),
            View(plot.lines(misses, _axis(points),
                            Axis("Error of the model's time (%)", span=(-reach, reach))),
                 f"Above zero, the model is too slow. {caption}", f"errors on {label}")]


def _chart(title: str, points: Sequence[Measurement], runs: Mapping[str, Result]) -> Chart:
    return Chart(title, [view for system, shown in group(points, lambda one: one.system).items()
                         for view in _views(system, shown, runs)])


def comparison(points: Sequence[Measurement], runs: Mapping[str, Result]) -> Section:
    """@runs is by command."""
    times = [model_us(point, runs[point.command]) for point in points]
    rows = [list(map(Cell, row)) for row in measurements.summary(points, times)]
    return Section("Against measured collectives", f"{SCOPE} {measurements.CREDIT}", [
        Listing("Errors of the model's times", measurements.SUMMARY, rows),
        *(_chart(name, members, runs)
          for name, members in group(points, lambda one: one.group).items())])


def hardware(results: Results) -> list[Section]:
    """None if the measurements were not at hand."""
    runs = results.by_command(FILE)
    points = [point for point in _points() if point.command in runs]
    return [comparison(points, runs)] if points else []
