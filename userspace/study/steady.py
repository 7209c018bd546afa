# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""When translation matters: beside other jobs, under a large footprint, and under flushes."""

from collections.abc import Sequence

from report import units
from report.compare import line_chart, slowdown
from report.content import Cell, Chart, Listing, Section
from report.dimensions import SIZE, group, show_value, value_of
from report.jobs import JOB, eviction_listing, jobs_of
from report.result import Result

from .remedies import REMEDIES
from .results import Results, where

STEADY = slowdown("Steady slowdown", "steady.slowdown")
NOTABLE = 1.05


def _alone(job: Result) -> float:
    return units.ratio(job.number("steady.alone_time_ns"), job.number("steady.alone_ideal_time_ns"))


def _name(job: Result) -> str:
    return f"{job.text(JOB)} in {job.text('file').rpartition('/')[2]}"


def _neighbours(runs: Sequence[Result]) -> Listing:
    jobs = group((job for run in runs for job in jobs_of(run) if "steady.slowdown" in job), _name)
    plain = [where(same, {"warm": "none"})[0] for same in jobs.values()]
    rows = [[Cell(name, result=job), Cell(units.factor(_alone(job)), "figure"),
             *(Cell(units.factor(STEADY.of(where(same, {"warm": mode})[0])), "figure")
               for mode in ("none", *REMEDIES))] for (name, same), job in zip(jobs.items(), plain)]
    worst = max(plain, key=lambda job: STEADY.of(job) - _alone(job))
    warmed = {name: where(jobs[_name(worst)], {"warm": mode})[0] for mode, name in REMEDIES.items()}
    remedied = [f"{name.lower()} {units.factor(STEADY.of(job))}" for name, job in warmed.items()]
    return Listing(
        "Steady slowdown of each job", ["Job", "Alone", "Among its neighbours", *REMEDIES.values()],
        rows,
        f"Neighbours matter most to {_name(worst)}: {units.factor(_alone(worst))} alone, and "
        f"{units.factor(STEADY.of(worst))} among them. The remedies leave "
        f"{units.listed(remedied)}. Each is given to all jobs at once, with their compute as its "
        "lead.")


def _threshold(runs: Sequence[Result], x: str, mode: str) -> str:
    over = [run for run in where(runs, {"warm": mode}) if STEADY.of(run) > NOTABLE]
    if not over:
        return "never"
    return f"from {show_value(x, value_of(min(over, key=lambda run: run.number(x)), x))} on"


def _chart(title: str, runs: Sequence[Result], x: str) -> Chart:
    chart = line_chart(title, runs, STEADY, x)
    chart.views[0].caption = " ".join(
        [f"Translation adds over {NOTABLE - 1:.0%} {_threshold(runs, x, 'none')}.",
         *(f"With {name.lower()}: {_threshold(runs, x, mode)}."
           for mode, name in REMEDIES.items())])
    return chart


def steady(results: Results) -> Section:
    scenarios = results["scenarios"]
    return Section(
        "When translation matters",
        "A collective on reused buffers pays for its misses once. These are the three ways in "
        "which a steady step goes on paying: other jobs evict its entries, its own footprint "
        "passes the TLBs' reach, or the driver flushes whenever anything is registered. Each is "
        "run with both remedies, which are told every page ahead of time, even a random one.",
        [_neighbours(scenarios), *eviction_listing(where(scenarios, {"warm": "none"})),
         _chart("Remote reads by footprint", results["footprints"], SIZE),
         _chart("A mixture of experts by registrations a second on each GPU",
                results["registrations"], "config.map.rate")])
