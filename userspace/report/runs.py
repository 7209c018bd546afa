# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Chooses the charts that suit some runs, or some replays."""

from collections.abc import Sequence

from . import units
from .breakdown import OUTCOME_SHARES, ROUND_TRIP, WARMING, breakdown_chart
from .compare import MAX_HEAT_SIDE, SLOWDOWN, Metric, bar_chart, heat_chart, line_chart, slowdown
from .content import Block
from .dimensions import amounts_by_merit, noun, values_of, varying
from .result import Result

MAX_AXES = 3
FIRST = slowdown("Cold slowdown", "first.slowdown")
STEADY = slowdown("Steady slowdown", "steady.slowdown")
BANDWIDTH = Metric("Bus bandwidth", "GB/s", lambda result: result.number("busbw_gb_per_s"),
                   lambda rate: f"{units.number(rate)} GB/s")


def time_metric(results: Sequence[Result], name: str, field: str = "time_ns") -> Metric:
    unit, scale = units.time_unit(min(result.number("time_ns") for result in results))
    return Metric(name, unit, lambda result: result.number(field) / scale,
                  lambda amount: units.time(amount * scale), log=True)


def _cold_and_steady(results: Sequence[Result]) -> list[Block]:
    repeated = [result for result in results if "steady.slowdown" in result]
    if not repeated:
        return []
    if axes := amounts_by_merit(repeated, varying(repeated)):
        return [line_chart(f"{metric.name} by {noun(axes[0])}", repeated, metric, axes[0])
                for metric in (FIRST, STEADY)]
    return [bar_chart("The first iteration, and the others", repeated, [FIRST, STEADY],
                      SLOWDOWN.axis(repeated).title)]


def _along(results: Sequence[Result], axes: Sequence[str]) -> list[Block]:
    def by(metric: Metric, x: str, shown: Sequence[Result] = results) -> Block:
        return line_chart(f"{metric.name} by {noun(x)}", shown, metric, x)

    blocks = [by(SLOWDOWN, x) for x in axes[:MAX_AXES]]
    if len(axes) > 1 and all(len(values_of(results, x)) <= MAX_HEAT_SIDE for x in axes[:2]):
        title = f"Slowdown by {noun(axes[0])} and {noun(axes[1])}"
        blocks.insert(0, heat_chart(title, results, SLOWDOWN, axes[0], axes[1]))
    blocks += _cold_and_steady(results)
    blocks.append(by(time_metric(results, "Time"), axes[0]))
    if rated := [result for result in results if "busbw_gb_per_s" in result]:
        blocks.append(by(BANDWIDTH, axes[0], rated))
    return blocks


def _side_by_side(results: Sequence[Result]) -> list[Block]:
    times = [time_metric(results, "Time with translation"),
             time_metric(results, "Ideal time", "ideal_time_ns")]
    return [bar_chart("Slowdown", results, [SLOWDOWN]), *_cold_and_steady(results),
            bar_chart("Time", results, times, f"Time ({times[0].unit})")]


def run_blocks(results: Sequence[Result]) -> list[Block]:
    axes = amounts_by_merit(results, varying(results))
    blocks = _along(results, axes) if axes else _side_by_side(results)
    warmed = [one for one in results if "warming.issued" in one and one.number("warming.issued")]
    for shown, breakdown in (results, ROUND_TRIP), (results, OUTCOME_SHARES), (warmed, WARMING):
        if shown := [one for one in shown if next(iter(breakdown.parts)) in one]:
            blocks.append(breakdown_chart(shown, breakdown, axes[0] if axes else None))
    return blocks


def replay_blocks(results: Sequence[Result]) -> list[Block]:
    return [bar_chart("Time until all was done", results, [time_metric(results, "Time")]),
            breakdown_chart(results, OUTCOME_SHARES)]
