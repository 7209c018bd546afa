# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Charts of one figure across many results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from . import plot, units
from .content import Chart, View
from .dimensions import (ITERATION, axis_of, describe, group, in_order, labels_of, lay_out, shared,
                         split, telling, value_of)
from .iterations import STEADY
from .notes import excess
from .plot import Axis, Point, Series
from .result import Result

MAX_BARS = 32
MAX_HEAT_SIDE = 24
MAX_NAMED_COINCIDENCES = 3


@dataclass
class Metric:
    name: str
    unit: str
    of: Callable[[Result], float]
    show: Callable[[float], str]
    base: float = 0  # its value when nothing happens
    log: bool = False

    def span(self, results: Sequence[Result]) -> tuple[float, float]:
        """From the base, and wide enough that a trifle does not look like a cliff."""
        values = [self.base, 1.05 * self.base, *map(self.of, results)]
        return min(values), max(values)

    def axis(self, results: Sequence[Result]) -> Axis:
        values = [self.of(result) for result in results]
        log = self.log and 0 < 50 * min(values) < max(values)
        return Axis(f"{self.name} ({self.unit})", log=log, from_zero=not log,
                    span=self.span(results) if self.base else None)

    def point(self, result: Result, x: float, names: Sequence[str]) -> Point:
        value = self.of(result)
        lines = f"{self.name}: {self.show(value)}", describe(result, names), excess(result)
        choice = describe(result, ["chosen.algo", "protocol"])
        return Point(x, value, "\n".join(filter(None, [*lines, choice])), result)


def slowdown(name: str = "Slowdown", field: str = "slowdown") -> Metric:
    return Metric(name, "× ideal time", lambda result: result.number(field), units.factor, base=1)


SLOWDOWN = slowdown()


def _range(results: Sequence[Result], metric: Metric, names: Sequence[str]) -> str:
    low, high = min(results, key=metric.of), max(results, key=metric.of)
    least, most = metric.show(metric.of(low)), metric.show(metric.of(high))
    if least == most:
        return f"is {most}{' throughout' if len(results) > 1 else ''}"
    return f"ranges from {least} ({describe(low, names)}) to {most} ({describe(high, names)})"


def extremes(results: Sequence[Result], metric: Metric, names: Sequence[str]) -> str:
    names = [name for name in names if name != ITERATION]
    return " ".join(
        f"{metric.name}{f', {iteration},' if iteration else ''} {_range(same, metric, names)}."
        for iteration, same in group(results, lambda one: value_of(one, ITERATION)).items())


def _coincidence(series: Sequence[Series]) -> str:
    """A line that lies under another would seem to be missing."""
    same = group(series, lambda one: tuple((point.x, round(point.y, 4)) for point in one.points))
    if len(same) == 1 < len(series):
        return " All lines coincide."
    if len(series) - len(same) > MAX_NAMED_COINCIDENCES:
        return " Several lines coincide; a point names all that lie there."
    return "".join(f" The lines for {units.listed([f'“{one.name}”' for one in lines])} coincide."
                   for lines in same.values() if len(lines) > 1)


def pages(results: Sequence[Result], label: str = "") -> Iterator[tuple[str, Sequence[Result]]]:
    """As many as one chart has bars for."""
    for start in range(0, len(results), MAX_BARS):
        page = results[start:start + MAX_BARS]
        span = f"{start + 1} to {start + len(page)}" if len(results) > MAX_BARS else ""
        yield ", ".join(filter(None, [label, span])), page


def line_chart(title: str, results: Sequence[Result], metric: Metric, x: str,
               by_view: Sequence[str] = ()) -> Chart:
    layout = lay_out(results, x, by_view)
    names = [*layout.series, ITERATION, x]
    views = []
    for shown in split(in_order(results, [*layout.views, *names]), layout.views):
        axis, values = axis_of(shown, x)
        places = {value: place for value, (place, _) in zip(values, axis.ticks)}
        series = [Series(describe(line[0], [*layout.series, ITERATION]),
                         [metric.point(one, places[value_of(one, x)], names) for one in line],
                         dashed=value_of(line[0], ITERATION) == STEADY, style=style)
                  for style, same in enumerate(split(shown, layout.series))
                  for line in split(same, [ITERATION])]
        views.append(View(plot.lines(series, axis, metric.axis(shown)),
                          extremes(shown, metric, names) + _coincidence(series),
                          describe(shown[0], layout.views)))
    return Chart(title, views, shared(results))


def bar_chart(title: str, results: Sequence[Result], metrics: Sequence[Metric],
              unit: str = "") -> Chart:
    names = labels_of(results)
    views = []
    for label, page in pages(in_order(results, names)):
        series = [Series(metric.name if len(metrics) > 1 else "",
                         [metric.point(one, i, names) for i, one in enumerate(page)])
                  for metric in metrics]
        axis = plot.category_axis("", [describe(one, names) for one in page])
        amounts = Axis(unit or metrics[0].axis(page).title)
        views.append(View(plot.bars(series, axis, amounts, stacked=False, base=metrics[0].base),
                          " ".join(extremes(page, metric, names) for metric in metrics), label))
    return Chart(title, views, shared(results))


def heat_view(results: Sequence[Result], metric: Metric, columns: Sequence[str],
              rows: Sequence[str], span: tuple[float, float], label: str = "") -> View:
    """The results must differ in nothing but what the columns and the rows name."""
    def side(names: Sequence[str]) -> tuple[Axis, dict[Result, int]]:
        groups = split(in_order(results, names), names)
        axis = (axis_of(results, names[0], even=True)[0] if len(names) == 1 else
                plot.category_axis("", [describe(same[0], names) for same in groups]))
        return axis, {one: i for i, same in enumerate(groups) for one in same}

    (x, column), (y, row) = side(columns), side(rows)
    names = [*rows, *columns]
    cells = {(column[one], row[one]): metric.point(one, 0, names) for one in results}
    heat = plot.heat_map(cells, x, y, f"{metric.name} ({metric.unit.split()[0]})", span)
    return View(heat, extremes(results, metric, names), label)


def heat_chart(title: str, results: Sequence[Result], metric: Metric, x: str, y: str,
               span: tuple[float, float]) -> Chart:
    others = [name for name in telling(results) if name not in (x, y)]
    return Chart(title, [heat_view(shown, metric, [x], [y], span, describe(shown[0], others))
                         for shown in split(in_order(results, others), others)], shared(results))
