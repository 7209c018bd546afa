# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What 'linkmmu size' found: capacities, working sets, miss curves and the causes of misses."""

import functools
from collections.abc import Sequence

from . import plot, units
from .breakdown import Breakdown, breakdown_view
from .compare import Metric, bar_chart, line_chart, pages
from .content import Block, Cell, Chart, Listing, View
from .dimensions import (amounts_by_merit, describe, in_order, labels_of, noun, shared, variant,
                         varying)
from .plot import Axis, Point, Series
from .result import Result

CASE = ["config.layout", "config.fabric.route", "state"]
CASE_FIELDS = ("layout", "route", "state")
STREAMS = {"l1": "An L1", "l2": "The L2 behind the L1s", "unfiltered": "The L2 alone"}
CAUSES = {"cold": plot.SKY, "capacity": plot.RED, "conflict": plot.BLACK}
WORKING_SET = Metric("A GPU's working set", "pages",
                     lambda case: case.number("case.working_set_pages.gpu"),
                     lambda count: units.counted(count, "page"))


@functools.cache
def cases_of(result: Result) -> list[Result]:
    """Each as a run with the case's layout and route, and its own fields under "case"."""
    return [variant(result, dict(zip(CASE, map(case.text, CASE_FIELDS)))
                    | {f"case.{name}": value for name, value in case.fields.items()
                       if name not in CASE_FIELDS})
            for case in result.parts("sizing.cases")]


def _labels(results: Sequence[Result]) -> list[str]:
    """Each case has a layout and a route of its own, whatever the result's are."""
    return [name for name in labels_of(results) if name not in CASE] or ["workload"]


def _capacities(result: Result, prefix: str) -> list[Cell]:
    def tlb(level: str) -> str:
        entries = result.number(f"{prefix}.{level}.entries")
        ways = result.text(f"{prefix}.{level}.ways")
        return f"{units.number(entries)}, ways={ways}" if entries else "none"

    walkers = units.number(result.number(f"{prefix}.walkers"))
    return [Cell(text, "figure") for text in (tlb("l1"), tlb("l2"), walkers)]


def capacity_listing(results: Sequence[Result], each_case: bool = True) -> Listing:
    names = _labels(results)
    rows = []
    for result in in_order(results, names):
        within = units.percent(result.number("sizing.within_percent") / 100)
        rows.append([Cell(describe(result, names), result=result),
                     Cell(f"every case, within {within}"), *_capacities(result, "sizing.overall")])
        rows += [[Cell(""), Cell(describe(case, CASE), result=case),
                  *_capacities(case, "case.smallest")] for case in cases_of(result) if each_case]
    return Listing("The smallest Link MMU that is nearly as quick as an unlimited one",
                   ["Workload", "Case", "L1 entries", "L2 entries", "Walkers"], rows)


def _curve_view(case: Result, label: str) -> View:
    curve = case.parts("case.miss_curve")
    series = [Series(name, [Point(step.number("entries"), step.number(stream),
                                  f"{name}: {step.number(stream):,} misses\n"
                                  f"entries={step.text('entries')}", case) for step in curve])
              for stream, name in STREAMS.items()]
    knees = [min(one.points, key=lambda point: point.y) for one in series]
    x = Axis("Capacity, fully associative (entries)",
             [(point.x, units.number(point.x)) for point in series[0].points], log=True)
    counts = [point.y for one in series for point in one.points]
    y = Axis("Misses in the pod (count)", log=0 < 50 * min(counts) < max(counts), from_zero=True)
    return View(plot.lines(series, x, y), " ".join(
        f"{one.name} is down to its least, {knee.y:,} misses, at a capacity of {knee.x:,}."
        for one, knee in zip(series, knees)), label)


def _causes(level: str) -> Breakdown:
    def caption(cases: Sequence[Result], names: Sequence[str]) -> str:
        totals = {cause: sum(case.number(f"case.misses.{level}.{cause}") for case in cases)
                  for cause in CAUSES}
        return "Over these cases, the misses are " + units.listed(
            [f"{units.percent(units.ratio(count, sum(totals.values())))} {cause}"
             for cause, count in totals.items()]) + "." if any(totals.values()) else "None miss."

    return Breakdown(f"Why the {level.upper()} misses", "Misses in the pod (count)",
                     {f"case.misses.{level}.{cause}": (cause.capitalize(), colour)
                      for cause, colour in CAUSES.items()}, units.number, caption)


def working_set_chart(results: Sequence[Result]) -> Chart:
    cases = [case for result in results for case in cases_of(result)]
    for x in amounts_by_merit(results, varying(results)):
        return line_chart(f"Working set by {noun(x)}", cases, WORKING_SET, x, ["state"])
    return bar_chart("Working set", cases, [WORKING_SET])


def sizing_blocks(results: Sequence[Result]) -> list[Block]:
    names = _labels(results)
    groups = [(describe(one, names), cases_of(one)) for one in in_order(results, names)]
    curves = [_curve_view(case, describe(case, [*names, *CASE]))
              for _, cases in groups for case in cases]
    settings = shared([case for _, cases in groups for case in cases])
    return [capacity_listing(results), working_set_chart(results),
            Chart("Misses against capacity", curves, settings),
            *(Chart(causes.title, [breakdown_view(page, causes, CASE, label)
                                   for name, cases in groups for label, page in pages(cases, name)],
                    settings) for causes in map(_causes, ("l1", "l2")))]
