# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The requests that replay prints, and their latency over time."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass

from . import units
from .columns import cell_value
from .content import Chart, View
from .errors import quoted
from .plot import OUTCOME_COLOURS, Axis, Point, Series, scatter
from .result import MAX_NUMBER, OUTCOMES, unreadable
from .table import Table

SLICES = 400
BANDS = 20
SHORTEST_NS = 0.001


@dataclass
class Requests:
    name: str
    totals: list[int]  # of each outcome
    kept: list[list[tuple[float, float]]]  # for each outcome, arrivals and latencies in ns


def _reduce(times: "array[float]", latencies: "array[float]", start: float,
            span: float) -> list[tuple[float, float]]:
    """The slowest in each cell of a grid over the chart, so that no spike is averaged away."""
    if len(times) <= SLICES:
        return list(zip(times, latencies))
    across, up = units.ratio(SLICES, span), units.ratio(BANDS, max(latencies))
    slowest: dict[tuple[int, int], tuple[float, float]] = {}
    for time, latency in zip(times, latencies):
        cell = int((time - start) * across), int(latency * up)
        if cell not in slowest or latency > slowest[cell][1]:
            slowest[cell] = time, latency
    return list(slowest.values())


def _nanoseconds(table: Table, cell: str) -> float:
    try:
        if 0 <= (value := float(cell)) < MAX_NUMBER:
            return value if value >= SHORTEST_NS else 0
    except ValueError:
        pass
    raise table.refusal(f"{quoted(cell)} is not a time in ns, such as 1280 or 2.56")


def _rows(table: Table) -> Iterator[list[str]]:
    """A user may have kept only some columns, so format_version need not be among them."""
    column = table.columns.index("format_version") if "format_version" in table.columns else None
    known = None
    for _, cells in table.rows():
        if column is not None and cells[column] != known:
            known = cells[column]
            if cause := unreadable(cell_value(known)):
                raise table.refusal(cause)
        yield cells


def read_requests(table: Table) -> Requests:
    try:
        time, latency, outcome = map(table.columns.index, ("time_ns", "latency_ns", "outcome"))
    except ValueError:
        raise table.refusal("replay's CSV needs time_ns, latency_ns and outcome") from None
    op = table.columns.index("op") if "op" in table.columns else None
    found = {name: (array("d"), array("d")) for name in OUTCOMES}
    for cells in _rows(table):
        name = cells[outcome].strip().lower()
        if not name or (op is not None and cells[op].strip().lower() == "prefetch"):
            continue  # not a request
        if name not in found:
            raise table.refusal(f"{quoted(name)} is not one of {', '.join(OUTCOMES)}")
        found[name][0].append(_nanoseconds(table, cells[time]))
        found[name][1].append(_nanoseconds(table, cells[latency]))
    ends = [end(times) for times, _ in found.values() if times for end in (min, max)]
    if not ends:
        raise table.refusal("there is a header, but no requests")
    return Requests(table.name, [len(times) for times, _ in found.values()],
                    [_reduce(*pair, min(ends), max(ends) - min(ends)) for pair in found.values()])


def _caption(requests: Requests) -> str:
    total, shown = sum(requests.totals), sum(map(len, requests.kept))
    time, worst = max((pair for kept in requests.kept for pair in kept), key=lambda pair: pair[1])
    text = (f"Of {units.counted(total, 'request')}, {requests.totals[-1]:,} walked the page table "
            f"and {units.percent(requests.totals[0] / total)} hit in the L1. The slowest arrived "
            f"at {units.time(time)} and took {units.time(worst)}.")
    if shown < total:
        text += (f" Of requests that lie close together only the slowest is drawn, which leaves "
                 f"{shown:,}.")
    return text


def latency_chart(requests: Requests, title: str) -> Chart:
    unit, scale = units.time_unit(max(time for kept in requests.kept for time, _ in kept))
    series = [
        Series(name, [Point(time / scale, latency, f"{name}: {units.number(latency)} ns\n"
                            f"arrived at {units.time(time)}") for time, latency in kept], colour)
        for name, kept, colour in zip(OUTCOMES, requests.kept, OUTCOME_COLOURS) if kept]
    plot = scatter(series, Axis(f"Arrival at the Link MMU ({unit})"),
                   Axis("Translation latency (ns)", from_zero=True), crossed="walk")
    return Chart(title, [View(plot, _caption(requests))])
