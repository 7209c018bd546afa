# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The jobs of a scenario: what translation and its neighbours cost each, and who evicted whom."""

from collections.abc import Sequence

from . import units
from .compare import SLOWDOWN, bar_chart, line_chart
from .content import Block, Cell, Listing
from .dimensions import amounts_by_merit, labelled, labels_of, variant, varying
from .iterations import by_iteration
from .result import Result
from .runs import run_blocks

JOB = "job"
# A job's other fields would pass for settings.
FIGURES = ("time_ns", "ideal_time_ns", "alone_", "slowdown", "first.", "steady.", "outcomes.",
           "latency_ns.")
TIMES = {"time_ns": "Iteration", "ideal_time_ns": "Ideal", "alone_time_ns": "Alone",
         "latency_ns.translation.p99": "Translation p99",
         "latency_ns.round_trip.p99": "Round trip p99"}


def _from_lists(result: Result) -> list[Result]:
    """A CSV has a list for each field, and not an object for each job."""
    lists = {field: value for field, value in result.under("jobs.").items()
             if isinstance(value, list) and value}
    if len(set(map(len, lists.values()))) != 1:
        raise result.refusal("the job_ columns list different numbers of jobs")
    return [Result(dict(zip(lists, job)), result.file, result.line) for job in zip(*lists.values())]


def jobs_of(result: Result) -> list[Result]:
    """Each as a result of its own, with the scenario's settings."""
    jobs = [variant(result, {JOB: part.text("name")} | {
        field: value for field, value in part.fields.items() if field.startswith(FIGURES)})
        for part in (result.parts("jobs") if "jobs" in result else _from_lists(result))]
    for job in jobs:
        job.whole = result
    return jobs


def job_listing(jobs: Sequence[Result]) -> Listing:
    names = [*(name for name in labels_of(jobs) if name != JOB), JOB]
    return Listing(
        "Each job's mean iteration", ["Job", *TIMES.values(), "Slowdown", "Over alone", "Walks"],
        [[Cell(label, result=job),
          *(Cell(units.time(round(job.number(field))), "figure") for field in TIMES),
          Cell(units.factor(job.number("slowdown")), "figure"),
          Cell(units.factor(units.ratio(job.number("time_ns"), job.number("alone_time_ns"))),
               "figure"),
          Cell(units.number(job.number("outcomes.walk")), "figure")]
         for label, job in labelled(jobs, names)],
        "The slowdown is over the ideal time among the same neighbours, so it is what translation "
        "costs. Over alone is what the neighbours cost, on the links and in the Link MMUs.")


def eviction_listing(results: Sequence[Result]) -> list[Block]:
    rows = [[Cell(label, result=one), Cell(pair.text("by")), Cell(pair.text("of")),
             *(Cell(units.number(pair.number(level)), "figure") for level in ("l1", "l2"))]
            for label, one in labelled(results) if one.fields.get("evictions")
            for pair in one.parts("evictions")]
    return [Listing("Whose fills evicted whose entries",
                    ["Run", "Fills of", "Evicted entries of", "In the L1s", "In the L2s"], rows,
                    "A CSV has none of these.")] if rows else []


def scenario_blocks(results: Sequence[Result]) -> list[Block]:
    jobs = [job for result in results for job in jobs_of(result)]
    axes, title = amounts_by_merit(results, varying(results)), "Slowdown of each job"
    chart = (line_chart(title, by_iteration(jobs), SLOWDOWN, axes[0]) if axes else
             bar_chart(title, by_iteration(jobs), [SLOWDOWN]))
    return [chart, job_listing(jobs), *eviction_listing(results), *run_blocks(results)]
