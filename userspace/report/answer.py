# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The first screen: what translation adds to an iteration, as a time, or what to build."""

from collections.abc import Sequence

from . import units
from .compare import Metric, line_chart
from .content import Block, Cell, Listing, Statement
from .dimensions import (amounts_by_merit, describe, labelled, labels_of, noun, shared, telling,
                         varying)
from .iterations import COLD, STEADY, by_iteration, is_repeated, iterations_of
from .jobs import JOB, jobs_of
from .notes import brief_notes_on
from .result import Result
from .sizing import capacity_listing

MEAN = "mean"
HIT_COST = "translation_cost_ns.hits"
MAX_ROWS = 6
CAPACITIES = "l1.entries", "l2.entries", "walkers"


def _periods(result: Result) -> dict[str, Result]:
    """Of a scenario's job, a CSV has only the mean iteration."""
    if is_repeated(result):
        return iterations_of(result)
    return {MEAN if JOB in result and "first.time_ns" not in result else COLD: result}


def _share(period: Result) -> float:
    return units.ratio(period.added_ns(), period.number("ideal_time_ns"))


def _cost(period: Result, added: float | None = None) -> str:
    added = period.added_ns() if added is None else added
    return f"{units.rough_time(added)} ({units.ratio(added, period.number('ideal_time_ns')):.2%})"


def _by_state(results: Sequence[Result]) -> dict[str, list[Result]]:
    periods = list(map(_periods, results))
    return {state: found for state in (COLD, STEADY, MEAN)
            if (found := [one[state] for one in periods if state in one])}


def _amount(periods: Sequence[Result]) -> str:
    if len(periods) == 1:
        return _cost(periods[0])
    least, most = (units.rough_time(pick(map(Result.added_ns, periods))) for pick in (min, max))
    return most if least == most else f"between {least} and {most}"


def _headline(results: Sequence[Result]) -> str:
    costs = [f"{_amount(periods)} to a {state} {'one' if i else 'iteration'}"
             for i, (state, periods) in enumerate(_by_state(results).items())]
    lone = results[0]
    if len(results) == len(costs) == 1 and HIT_COST in lone:
        costs.append(f"{_cost(lone, lone.number(HIT_COST))} to a steady one if all its lookups hit")
    return f"Translation adds {', and '.join(costs)}."


def _worst(results: Sequence[Result]) -> list[str]:
    names = telling(results)
    worst = [f"{_cost(period)} of a {state} iteration, with {describe(period, names)}"
             for state, periods in _by_state(results).items() if names
             for period in [max(periods, key=_share)]]
    return [f"The largest share is {'; and '.join(worst)}."] if worst else []


def _statement(jobs: Sequence[Result], results: Sequence[Result]) -> Statement:
    settings = shared(results)
    notes = [*_worst(jobs), *([f"For {settings}."] if settings else [])]
    if any("moe.layers" in one for one in results):
        notes.append("Shares are of the iteration's communication.")
    return Statement(_headline(jobs), " ".join([*notes, *brief_notes_on(results)]),
                     results[0] if len(results) == 1 else None)


def _listing(results: Sequence[Result]) -> Listing:
    def row(label: str, result: Result) -> list[Cell]:
        periods = _periods(result)
        ideal = list(periods.values())[-1].number("ideal_time_ns")
        return [Cell(label, result=result),
                Cell(units.rough_time(ideal), "figure"),
                *(Cell(_cost(periods[state]) if state in periods else "–") for state in states)]

    states = list(_by_state(results))
    costliest = sorted(results,
                       key=lambda one: -max(map(_share, _periods(one).values())))[:MAX_ROWS]
    return Listing("", ["Job" if JOB in results[0] else "Run", "Ideal iteration",
                        *(f"Added, {state}" for state in states)],
                   [row(*pair) for pair in labelled(costliest, labels_of(results))],
                   f"The {MAX_ROWS} of {len(results):,} that lose the largest share."
                   * (len(results) > MAX_ROWS))


def _answer(jobs: Sequence[Result], results: Sequence[Result]) -> list[Block]:
    """A result that is no scenario is its own only job."""
    statement, axes = _statement(jobs, results), amounts_by_merit(results, varying(results))
    if not axes:
        return [statement, _listing(jobs)]
    shown = by_iteration(jobs)
    unit, scale = units.time_unit(max(abs(period.added_ns()) for period in shown))
    added = Metric("Added time", unit, lambda period: period.added_ns() / scale,
                   lambda amount: units.rough_time(amount * scale))
    return [statement,
            line_chart(f"Time that translation adds by {noun(axes[0])}", shown, added, axes[0])]


def run_answer(results: Sequence[Result]) -> list[Block]:
    return _answer(results, results)


def scenario_answer(results: Sequence[Result]) -> list[Block]:
    """A scenario has no iteration but those of its jobs."""
    return _answer([job for result in results for job in jobs_of(result)], results)


def capacity_answer(results: Sequence[Result]) -> list[Block]:
    """For the first release's 'size', which found no frontier."""
    caution = "That search knew no cost, and the MSHRs limited its baseline; run 'size' again."
    if len(results) > 1:
        return [Statement("The smallest Link MMU found for each workload is below.", caution),
                capacity_listing(results, each_case=False)]
    result, = results
    design = units.listed([f"{key}={result.text(f'sizing.overall.{key}')}" for key in CAPACITIES])
    within = units.percent(result.number("sizing.within_percent") / 100)
    return [Statement(f"The smallest Link MMU found has {design}.",
                      f"Within {within}, for {shared(results)}. {caution}", result)]
