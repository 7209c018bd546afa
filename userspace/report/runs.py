# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Chooses the charts that suit some runs, or some replays."""

from collections.abc import Sequence

from . import units
from .breakdown import OUTCOME_SHARES, ROUND_TRIP, WARMING, Breakdown, breakdown_chart
from .compare import MAX_HEAT_SIDE, SLOWDOWN, Metric, bar_chart, heat_chart, line_chart
from .content import Block
from .dimensions import ITERATION, amounts_by_merit, group, noun, value_of, values_of, varying
from .iterations import BOTH, by_iteration, timed
from .latency import latency_blocks
from .result import Result

MAX_AXES = 3
SHARE = Metric("Translation's share of a round trip", "%",
               lambda result: 100 * result.number("translation_share"),
               lambda share: units.percent(share / 100))
BANDWIDTH = Metric("Bus bandwidth", "GB/s", lambda result: result.number("busbw_gb_per_s"),
                   lambda rate: f"{units.number(rate)} GB/s")


def time_metric(results: Sequence[Result], name: str, field: str = "time_ns") -> Metric:
    unit, scale = units.time_unit(min(result.number("time_ns") for result in results))
    return Metric(name, unit, lambda result: result.number(field) / scale,
                  lambda amount: units.time(amount * scale), log=True)


def _heat_charts(results: Sequence[Result], x: str, y: str) -> list[Block]:
    """One for each iteration, in the same colours."""
    span = SLOWDOWN.span(results)
    return [heat_chart(f"{iteration} slowdown by {noun(x)} and {noun(y)}".strip().capitalize(),
                       shown, SLOWDOWN, x, y, span)
            for iteration, shown in group(results, lambda one: value_of(one, ITERATION)).items()]


def _along(results: Sequence[Result], axes: Sequence[str]) -> list[Block]:
    def by(metric: Metric, x: str, shown: Sequence[Result] = results) -> Block:
        return line_chart(f"{metric.name} by {noun(x)}", shown, metric, x)

    blocks = [by(SLOWDOWN, x) for x in axes[:MAX_AXES]]
    if len(axes) > 1 and all(len(values_of(results, x)) <= MAX_HEAT_SIDE for x in axes[:2]):
        blocks[:0] = _heat_charts(results, axes[0], axes[1])
    blocks.append(by(time_metric(results, "Time"), axes[0]))
    if rated := [result for result in results if "busbw_gb_per_s" in result]:
        blocks.append(by(BANDWIDTH, axes[0], rated))
    return blocks


def _side_by_side(results: Sequence[Result]) -> list[Block]:
    times = [time_metric(results, "Time with translation"),
             time_metric(results, "Ideal time", "ideal_time_ns")]
    return [bar_chart("Slowdown", results, [SLOWDOWN]),
            bar_chart("Time", results, times, f"Time ({times[0].unit})")]


def _share_apart(results: Sequence[Result], x: str | None) -> list[Block]:
    """Where a round trip's parts are means over cold and steady, this much is known of each."""
    mixed = [one for one in results if timed(one) == BOTH and "first.translation_share" in one]
    if not mixed:
        return []
    shown, title = by_iteration(mixed), f"{SHARE.name}, without the wait behind earlier misses"
    return [line_chart(title, shown, SHARE, x) if x else bar_chart(title, shown, [SHARE])]


def _breakdown(results: Sequence[Result], breakdown: Breakdown, x: str | None) -> list[Block]:
    field = next(iter(breakdown.parts))
    shown = [one for one in results if field in one]
    return [breakdown_chart(by_iteration(shown, field), breakdown, x)] if shown else []


def run_blocks(results: Sequence[Result]) -> list[Block]:
    axes = amounts_by_merit(results, varying(results))
    x, iterations = axes[0] if axes else None, by_iteration(results)
    warmed = [one for one in results if "warming.issued" in one and one.number("warming.issued")]
    return [*(_along(iterations, axes) if axes else _side_by_side(iterations)),
            *_breakdown(results, ROUND_TRIP, x), *_share_apart(results, x),
            *_breakdown(results, OUTCOME_SHARES, x), *_breakdown(warmed, WARMING, x),
            *latency_blocks(results, x)]


def replay_blocks(results: Sequence[Result]) -> list[Block]:
    return [bar_chart("Time until all was done", results, [time_metric(results, "Time")]),
            breakdown_chart(results, OUTCOME_SHARES)]
