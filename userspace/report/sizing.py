# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What 'linkmmu size' found: a design, its frontier, working sets and the causes of misses."""

import functools
from collections.abc import Sequence

from . import plot, units
from .breakdown import Breakdown, breakdown_view
from .compare import Metric, bar_chart, line_chart, pages
from .content import Block, Cell, Chart, Listing, Statement, View
from .dimensions import (amounts_by_merit, describe, labelled, labels_of, noun, shared, variant,
                         varying)
from .plot import Axis, Point, Series
from .result import Result

CASE = ["config.layout", "config.fabric.route", "state"]
CASE_FIELDS = ("layout", "route", "state")
STREAMS = {"l1": "An L1", "l2": "The L2 behind the L1s", "unfiltered": "The L2 alone"}
CAUSES = {"cold": plot.SKY, "capacity": plot.RED, "conflict": plot.BLACK}
LEAST_ADDED = 0.01  # percent, so that none has a place on a logarithmic axis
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


def _labelled(results: Sequence[Result]) -> list[tuple[str, Result]]:
    return labelled(results, _labels(results))


def _key(result: Result, name: str) -> str:
    """The release sized only the GPUs' Link MMUs, and did not say so."""
    return f"nic.{name}" if result.fields.get("sizing.kind") == "nic" else name


def _target(result: Result) -> str:
    bounds = []
    if "sizing.within_percent" in result:
        bounds.append(f"within {result.number('sizing.within_percent'):g}%")
    if "sizing.p99_bound_ns" in result:
        bounds.append(f"p99 at most {units.time(result.number('sizing.p99_bound_ns'))}")
    return units.listed(bounds)


def _keys(point: Result) -> str:
    return " ".join(f"{key}={value}" for key, value in point.under("design.").items())


def _point(result: Result, name: str) -> Result:
    return Result(result.under(f"sizing.{name}."), result.file, result.line)


def _as_run(result: Result, point: Result) -> Result:
    """For a click to open: the settings with that design, and what it did."""
    design = point.under("design.")
    return variant(result, {f"config.{key}": value for key, value in design.items()}
                   | {f"origins.{key}": "changed" for key in design}
                   | {f"design.{name}": point.number(name)
                      for name in ("cost_bits", "slowdown", "p99_ns")})


def _percent_added(point: Result) -> float:
    return 100 * max(point.number("slowdown") - 1, 0)


def _figures(point: Result) -> list[str]:
    return [units.counted(point.number("cost_bits"), "bit"), f"{_percent_added(point):,.2f}%",
            units.time(point.number("p99_ns"))]


def _parts(result: Result, point: Result) -> list[str]:
    def value(name: str) -> str:
        return point.text(f"design.{_key(result, name)}")

    def tlb(level: str) -> str:
        return "none" if value(f"{level}.entries") == "0" else ", ".join(
            f"{part}={value(f'{level}.{part}')}" for part in ("entries", "ways", "mshrs"))

    return [tlb("l1"), tlb("l2"), f"{value('pwc.entries')}, ways={value('pwc.ways')}",
            value("walkers")]


def _statement(result: Result) -> Statement:
    point = _point(result, "recommended")
    cost, added, p99 = _figures(point)
    l1, l2, walkers = (point.number(f"design.{_key(result, name)}")
                       for name in ("l1.entries", "l2.entries", "walkers"))
    owner = "NIC" if result.text("sizing.kind") == "nic" else "GPU"
    lead = (f"Give each {owner}" if point.value("meets_target") is True else
            f"No design meets the target. The nearest gives each {owner}")
    state = "from cold" if result.text("sizing.binds.state") == "first" else "in the steady state"
    return Statement(
        f"{lead} {units.number(l1)} {'entry' if l1 == 1 else 'entries'} in each L1, "
        f"{units.number(l2)} in the L2, and "
        f"{units.counted(walkers, 'walker')}, for {cost}.",
        "The search was interrupted. " * (result.value("sizing.interrupted") is True)
        + f"{_keys(point)}. It adds {added}, with a p99 of {p99}. The target is {_target(result)}, "
        f"and {result.text('sizing.binds.job')} binds it, {state}. For {shared([result])}.",
        _as_run(result, point))


def _verdict(result: Result) -> str:
    return "Recommended" if result.value("sizing.recommended.meets_target") is True else "Nearest"


def _recommendation(results: Sequence[Result]) -> Listing:
    def row(label: str, result: Result, name: str) -> list[Cell]:
        point = _point(result, name)
        return [Cell(label, result=_as_run(result, point)), *map(Cell, _parts(result, point)),
                *(Cell(text, "figure") for text in _figures(point))]

    return Listing(
        "The recommended Link MMU, and yours",
        ["Workload", "Design", "L1", "L2", "Walk caches", "Walkers", "Cost", "Time added", "p99"],
        [[Cell(workload), *row(label, result, name)] for workload, result in _labelled(results)
         for label, name in ((_verdict(result), "recommended"), ("Yours", "own"))])


def _frontier_view(result: Result, by_time: bool, label: str) -> View:
    def height(point: Result) -> float:
        return (max(_percent_added(point), LEAST_ADDED) if by_time else
                max(point.number("p99_ns"), 1))

    def series(name: str, points: Sequence[Result]) -> Series:
        return Series(name, [Point(max(point.number("cost_bits"), 1), height(point), "\n".join([
            "{}: {}, adds {}, p99 {}".format(name, *_figures(point)),
            _keys(point)]),
            _as_run(result, point)) for point in points])

    shown = [series("Frontier", result.parts("sizing.frontier")),
             series(_verdict(result), [_point(result, "recommended")]),
             series("Yours", [_point(result, "own")])]
    y = Axis("Time added to the transfers (%)" if by_time else "p99 of translation (ns)", log=True)
    x = Axis("Cost of one Link MMU (bits)", log=True)
    return View(plot.scatter(shown, x, y, _verdict(result)),
                "Each point is a run, in its worst job and state."
                + f" Less than {LEAST_ADDED}% is drawn as that." * by_time, label)


def _frontier_chart(title: str, results: Sequence[Result], by_time: bool) -> Chart:
    return Chart(title, [_frontier_view(one, by_time, label) for label, one in _labelled(results)],
                 shared(results))


def _with_frontier(results: Sequence[Result]) -> list[Result]:
    """The first release found none."""
    return [result for result in results if "sizing.frontier" in result]


def sizing_answer(results: Sequence[Result]) -> list[Block]:
    sized = _with_frontier(results)
    if not sized:
        return []
    costs = sorted(one.number("sizing.recommended.cost_bits") for one in sized)
    statement = _statement(sized[0]) if len(sized) == 1 else Statement(
        f"The {len(sized)} Link MMUs that were found cost {units.number(costs[0])} to "
        f"{units.counted(costs[-1], 'bit')}.", "Each one's design is listed under Sizing.")
    return [statement, _frontier_chart("Time against cost", sized, by_time=True)]


def _design_blocks(results: Sequence[Result]) -> list[Block]:
    if not results:
        return []
    return [_recommendation(results), _frontier_chart("p99 against cost", results, by_time=False)]


def _capacities(result: Result, prefix: str) -> list[Cell]:
    def tlb(level: str) -> str:
        entries = result.number(f"{prefix}{level}.entries")
        ways = result.text(f"{prefix}{level}.ways")
        return f"{units.number(entries)}, ways={ways}" if entries else "none"

    walkers = units.number(result.number(f"{prefix}walkers"))
    return [Cell(text, "figure") for text in (tlb("l1"), tlb("l2"), walkers)]


def capacity_listing(results: Sequence[Result], each_case: bool = True) -> Listing:
    rows = []
    for label, result in _labelled(results):
        scope = _key(result, "")
        rows.append([Cell(label, result=result), Cell(f"every case, {_target(result)}"),
                     *_capacities(result, f"sizing.overall.{scope}")])
        rows += [[Cell(""), Cell(describe(case, CASE), result=case),
                  *_capacities(case, f"case.smallest.{scope}")]
                 for case in cases_of(result) if each_case]
    return Listing("The smallest Link MMU that was found to be enough",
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
    groups = [(label, cases_of(one)) for label, one in _labelled(results)]
    curves = [_curve_view(case, describe(case, [*names, *CASE]))
              for _, cases in groups for case in cases]
    settings = shared([case for _, cases in groups for case in cases])
    return [*_design_blocks(_with_frontier(results)),
            capacity_listing(results), working_set_chart(results),
            Chart("Misses against capacity", curves, settings),
            *(Chart(causes.title, [breakdown_view(page, causes, CASE, label)
                                   for name, cases in groups for label, page in pages(cases, name)],
                    settings) for causes in map(_causes, ("l1", "l2")))]
