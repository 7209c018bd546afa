# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The tails of a run's latencies, and what explains its time. Older results have neither."""

from collections.abc import Sequence

from . import units
from .compare import Metric, bar_chart, line_chart
from .content import Block, Cell, Chart, Listing
from .dimensions import ITERATION, labelled, labels_of
from .iterations import by_iteration
from .result import Result

KINDS = {"translation": "Translation", "round_trip": "Round trip"}
POINTS = {"p50": "p50", "p99": "p99", "p999": "p99.9", "max": "maximum"}
TAIL = "latency_ns.translation.p99"
TAILS = {f"latency_ns.{kind}.{point}": f"{KINDS[kind]} {name}"
         for kind in KINDS for point, name in POINTS.items()}
COSTS = {f"translation_cost_ns.{part}": f"Added by {part}" for part in ("hits", "misses")}
REPLAYS = "counters.link_replays"


def _metric(name: str, field: str) -> Metric:
    return Metric(name, "ns", lambda result: result.number(field), units.time, log=True)


def _tail_lines(results: Sequence[Result], kind: str, x: str) -> Chart:
    """A view for each point of the distribution, with the p99 first."""
    title = f"{KINDS[kind]}: tail latency"
    charts = {POINTS[point]: line_chart(title, results, _metric(
        f"{KINDS[kind]}, {POINTS[point]}", f"latency_ns.{kind}.{point}"), x)
        for point in sorted(POINTS, key=lambda point: point != "p99")}
    for point, chart in charts.items():
        for view in chart.views:
            view.label = ", ".join(filter(None, [point, view.label]))
    return Chart(title, [view for chart in charts.values() for view in chart.views],
                 charts["p99"].shared)


def _tail_bars(results: Sequence[Result], kind: str) -> Chart:
    return bar_chart(f"{KINDS[kind]}: tail latency", results, [
        _metric(f"The {name}", f"latency_ns.{kind}.{point}") for point, name in POINTS.items()],
        "Latency (ns)")


def _rows(results: Sequence[Result]) -> list[tuple[Result, Cell]]:
    names = [name for name in labels_of(results) if name != ITERATION]
    return [(one, Cell(label, result=one)) for label, one in labelled(results, [*names, ITERATION])]


def _times(result: Result, fields: Sequence[str]) -> list[Cell]:
    return [Cell(units.time(round(result.number(field))) if field in result else "–", "figure")
            for field in fields]


def _listing(title: str, results: Sequence[Result], columns: dict[str, str],
             caption: str = "") -> Listing:
    return Listing(title, ["Run", *columns.values()],
                   [[label, *_times(one, list(columns))] for one, label in _rows(results)], caption)


def _busiest_link(result: Result) -> str:
    if "busiest_link.gpu" not in result:
        return ""
    way = "out of" if result.text("busiest_link.direction") == "out" else "into"
    station = (f"station {result.text('busiest_link.station')}"
               if result.number("busiest_link.stations") == 1 else "all stations")
    if result.fields.get("busiest_link.nic"):
        station = "its NIC"
    return (f"{way} GPU {result.text('busiest_link.gpu')}, {station}: "
            f"{result.number('busiest_link.load_over_mean'):.2f} times the mean load")


def _link_listing(results: Sequence[Result]) -> list[Block]:
    rows = [[label, Cell(_busiest_link(one) or "–"),
             Cell(units.number(one.number(REPLAYS)) if REPLAYS in one else "–", "figure")]
            for one, label in _rows(results) if _busiest_link(one) or one.fields.get(REPLAYS)]
    return [Listing("Links that are busy or replay", ["Run", "Busiest link", "Replays"], rows,
                    "A link is named if it carries much more than the mean; a CSV names none. "
                    "A replay sends flits again after an error.")] if rows else []


def latency_blocks(results: Sequence[Result], x: str | None) -> list[Block]:
    shown = by_iteration([one for one in results if TAIL in one], TAIL)
    if not shown:
        return []
    return [*(_tail_lines(shown, kind, x) if x else _tail_bars(shown, kind) for kind in KINDS),
            _listing("Tail latency of the requests", shown, TAILS),
            _listing("The time that translation adds", shown, COSTS,
                     "Hits add what would be left of it if every lookup hit its L1, and misses add "
                     "the rest."),
            *_link_listing(results)]
