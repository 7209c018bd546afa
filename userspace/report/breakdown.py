# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Charts that split each result into its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import plot, units
from .compare import pages
from .content import Chart, View
from .dimensions import ITERATION, describe, in_order, labels_of, lay_out, shared, split
from .plot import Axis, Point, Series
from .result import OUTCOMES, Result


@dataclass
class Breakdown:
    title: str
    axis: str
    parts: dict[str, tuple[str, str]]  # by field: its name and its colour
    show: Callable[[float], str]
    caption: Callable[[Sequence[Result], Sequence[str]], str]
    as_shares: bool = False

    def total(self, result: Result) -> float:
        return sum(result.number(field) for field in self.parts)

    def point(self, result: Result, field: str, place: int, names: Sequence[str]) -> Point:
        amount = result.number(field)
        share = units.ratio(amount, self.total(result))
        return Point(place, 100 * share if self.as_shares else amount,
                     f"{self.parts[field][0]}: {self.show(amount)} ({units.percent(share)})\n"
                     f"{describe(result, names)}", result)


def _span(results: Sequence[Result], names: Sequence[str], share: Callable[[Result], float]) -> str:
    low, high = min(results, key=share), max(results, key=share)
    least, most = units.percent(share(low)), units.percent(share(high))
    if least == most:
        return most
    return f"between {least} ({describe(low, names)}) and {most} ({describe(high, names)})"


def trip_share(result: Result, *parts: str) -> float:
    return units.ratio(sum(result.number(f"round_trip_ns.{part}") for part in parts),
                       ROUND_TRIP.total(result))


def _trip_caption(results: Sequence[Result], names: Sequence[str]) -> str:
    def span(*parts: str) -> str:
        return _span(results, names, lambda one: trip_share(one, *parts))

    return (f"Translation takes {span('translation')} of the mean round trip. "
            f"Waiting behind earlier misses takes {span('ordered_wait')}. "
            f"The two together take {span('translation', 'ordered_wait')}.")


def outcome_share(result: Result, *outcomes: str) -> float:
    return units.ratio(sum(result.number(f"outcomes.{name}") for name in outcomes),
                       OUTCOME_SHARES.total(result))


def _outcome_caption(results: Sequence[Result], names: Sequence[str]) -> str:
    results = [result for result in results if OUTCOME_SHARES.total(result)]
    if not results:
        return "No request was translated."
    served = _span(results, names, lambda one: outcome_share(one, "l1_hit", "l1_pending"))
    text = f"The L1 or its MSHRs serve {served} of requests."
    worst = max(results, key=lambda one: outcome_share(one, "l1_pending"))
    if pending := outcome_share(worst, "l1_pending"):
        text += (f" But that hides stalls: {units.percent(pending)} ({describe(worst, names)}) are "
                 "pending, and wait for a miss that is under way")
        text += (f", {units.time(worst.number('mean_latency_ns.l1_pending'))} on average."
                 if "mean_latency_ns.l1_pending" in worst else ".")
    return text


def _warming_caption(results: Sequence[Result], names: Sequence[str]) -> str:
    useful = _span(results, names, lambda one: units.ratio(one.number("warming.useful"),
                                                           WARMING.total(one)))
    evicted = max(one.number("warming.victims") for one in results)
    return (f"Of the translations made ahead, {useful} were ready in time. They evicted "
            + (f"up to {units.number(evicted)} useful entries in a run." if evicted else
               "no useful entry."))


ROUND_TRIP = Breakdown("Where a request's round trip goes", "Mean time (ns)", {
    "round_trip_ns.serialisation": ("Serialisation", plot.BLACK),
    "round_trip_ns.network": ("Links and switch", plot.BLUE),
    "round_trip_ns.switch_queue": ("Queue in the switch", plot.PINK),
    "round_trip_ns.translation": ("Translation", plot.RED),
    "round_trip_ns.ordered_wait": ("Behind earlier misses", "#f0e442"),
    "round_trip_ns.memory": ("On-chip fabric and memory", plot.SKY),
    "round_trip_ns.response": ("Response", plot.GREY),
}, units.time, _trip_caption)

OUTCOME_SHARES = Breakdown("What becomes of each request", "Share of translated requests (%)", {
    f"outcomes.{name}": (name, colour) for name, colour in zip(OUTCOMES, plot.OUTCOME_COLOURS)
}, lambda count: units.counted(count, "request"), _outcome_caption, as_shares=True)

WARMING = Breakdown("What becomes of translations made ahead", "Share of those made (%)", {
    "warming.useful": ("Useful", plot.BLUE),
    "warming.late": ("Late", plot.ORANGE),
    "warming.wasted": ("Wasted", plot.GREY),
}, lambda count: units.counted(count, "translation"), _warming_caption, as_shares=True)


def breakdown_view(page: Sequence[Result], breakdown: Breakdown, names: Sequence[str],
                   label: str) -> View:
    series = [Series(name, [breakdown.point(one, field, i, names) for i, one in enumerate(page)],
                     colour) for field, (name, colour) in breakdown.parts.items()]
    axis = plot.category_axis("", [describe(one, names) for one in page])
    return View(plot.bars(series, axis, Axis(breakdown.axis)), breakdown.caption(page, names),
                label)


def breakdown_chart(results: Sequence[Result], breakdown: Breakdown, x: str | None = None) -> Chart:
    """With an x, there is a view for each line along it. Without, all share one."""
    layout = lay_out(results, x)
    others = [*layout.views, *layout.series] if x else []
    iteration = [ITERATION] if len(split(results, [ITERATION])) > 1 else []
    names = [x, *iteration] if x else labels_of(results)
    return Chart(breakdown.title, [
        breakdown_view(page, breakdown, names, label)
        for line in split(in_order(results, [*others, *names]), others)
        for label, page in pages(line, describe(line[0], others))], shared(results))
