# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The study's report. Its fixed text says what was run; all that was found is computed."""

from collections.abc import Sequence
from dataclasses import replace

from report import plot, units
from report.breakdown import OUTCOME_SHARES, ROUND_TRIP, breakdown_chart
from report.compare import SLOWDOWN, Metric, heat_chart, heat_view, line_chart, slowdown
from report.content import Chart, Section, View
from report.dimensions import SIZE, axis_of, describe, in_order, labels_of, shared, value_of
from report.moe import layer_chart, step_listing
from report.plot import Point, Series
from report.requests import latency_chart
from report.result import Result
from report.runs import SHARE
from report.sensitivity import sensitivity_blocks
from report.sizing import capacity_listing, working_set_chart

from .claims import Finding, claim_listing, l2_costs, share_with_wait
from .experiments import STARVED
from .hardware import hardware
from .iommu import iommu
from .remedies import remedies
from .results import Results, where
from .steady import steady

POD = ["gpus", SIZE]
WALKS = Metric("The pod's total", "walks", lambda run: run.number("outcomes.walk"),
               units.number)


def _claims(findings: Sequence[Finding]) -> Section:
    return Section("The paper's claims",
                   "Fatima, Ta and Beckmann (arXiv 2604.02473), by a published summary; we have "
                   "not seen the full text.", [claim_listing(findings)])


def _slowdown(grid: Sequence[Result]) -> Section:
    return Section("Slowdown", "An all-to-all from cold TLBs, at the defaults.", [
        heat_chart("Slowdown by size and pod size", grid, SLOWDOWN, SIZE, "gpus",
                   SLOWDOWN.span(grid)),
        line_chart("Slowdown by size", grid, SLOWDOWN, SIZE)])


def _share_chart(results: Results) -> Chart:
    def at(point: Point) -> str:
        return f"{SHARE.show(point.y)} at {units.size(point.x)}"

    fitted, unfitted = (where(results[file], {"gpus": 16}) for file in ("grid", "grid-unfitted"))
    alone = replace(SHARE, name="Translation alone")
    with_wait = replace(SHARE, name="With the wait behind earlier misses",
                        of=lambda run: 100 * share_with_wait(run))
    lines = [(fitted, with_wait), (fitted, alone),
             (unfitted, replace(with_wait, name="With that wait, but without the fit"))]
    names = labels_of(fitted + unfitted)
    series = [Series(metric.name, [metric.point(run, run.number(SIZE), names)
                                   for run in in_order(runs, [SIZE])]) for runs, metric in lines]
    caption = " ".join(f"{one.name}: {at(one.points[0])}, and {at(one.points[-1])}."
                       for one in series)
    return Chart(f"{SHARE.name} by size",
                 [View(plot.lines(series, axis_of(fitted, SIZE)[0], SHARE.axis(fitted)), caption)],
                 shared(fitted))


def _requests(results: Results) -> Section:
    grid = results["grid"]
    charts = [breakdown_chart(grid, parts, SIZE) for parts in (ROUND_TRIP, OUTCOME_SHARES)]
    for chart in charts:
        chart.views.sort(key=lambda view: view.label != "16 GPUs")  # as in the claims
    for name in "small", "large":
        title = f"Each request that GPU 0 receives: {describe(results[f'traced-{name}'][0], POD)}"
        charts.append(latency_chart(results.requests(f"requests-{name}"), title))
    return Section("Requests", "The same runs, from a request's side. A walk is a miss in both "
                   "TLBs, and a pending request waits for another's miss.",
                   [_share_chart(results), *charts])


def _l2_chart(title: str, runs: Sequence[Result]) -> Chart:
    chart = line_chart(title, runs, SLOWDOWN, "config.l2.entries")
    chart.views[0].caption += (
        f" Against 32,768 entries, 16 add {max(l2_costs(runs, 16)):.1%} to the time and 32 add "
        f"{max(l2_costs(runs, 32)):.1%}, in the worse layout.")
    return chart


def _capacity(results: Results) -> Section:
    starved, sizings = results["l2-starved"], results["sizing"]
    return Section(
        "Capacity",
        f"The L2 is swept under an all-to-all ({describe(starved[0], POD)}): at the defaults, and "
        "then with fewer requests in flight and next to no L1. The working sets are of an "
        f"all-to-all of {describe(sizings[0], [SIZE])}.",
        [_l2_chart("Slowdown by L2 entries, at the defaults", results["l2"]),
         _l2_chart(f"Slowdown by L2 entries, with {units.listed(STARVED.split())}", starved),
         line_chart("Walks by L2 entries, with those settings", starved, WALKS,
                    "config.l2.entries"),
         working_set_chart(sizings), capacity_listing(sizings, each_case=False)])


def _moe(runs: Sequence[Result]) -> Section:
    def of(name: str) -> str:
        return runs[0].text(f"moe.{name}")

    return Section(
        "Mixture of Experts",
        f"Dispatch and gather of {of('tokens')} tokens on each of {runs[0].text('gpus')} GPUs, "
        f"for {of('steps')} steps with the TLBs kept. The model has {of('model.moe_layers')} "
        f"layers of {of('model.experts')} experts, of which a token of {of('model.hidden_size')} "
        f"elements takes {of('model.top_k')}; routing is {of('routing.kind')}. Buffers are packed "
        "or have a slot for each expert and source, and are fresh for each layer or reused.",
        [layer_chart(runs), step_listing(runs)])


def _assumptions(runs: Sequence[Result]) -> Section:
    return Section("Assumptions", f"The headline run ({describe(runs[0], POD)}), with each assumed "
                   "or fitted setting changed alone.", sensitivity_blocks(runs))


def _fabrics(results: Results) -> Section:
    launches = {"with each preset's launch cost": results["fabrics"],
                "without a launch cost": results["fabrics-no-launch"]}
    states = {"Cold": slowdown(field="first.slowdown"), "Steady": slowdown(field="steady.slowdown")}
    # The random stores would leave no colours for the others.
    span = states["Cold"].span([run for runs in launches.values() for run in runs
                                if value_of(run, "workload") != "random"])
    scattered = next(run for run in results["fabrics"] if value_of(run, "workload") == "random")
    return Section(
        "Collectives and fabrics",
        f"Every built-in collective on every preset ({describe(results['fabrics'][0], POD)}), run "
        "twice on the same buffers: cold, and then steady. The random stores fall in "
        f"{describe(scattered, [SIZE])}. A preset describes a fabric; most of its Link MMU is "
        "assumed, so these are not measurements of those products. A cell is empty where the "
        "preset lacks the algorithm. The four maps share their colours.",
        [Chart(f"{state} slowdown, {launch}",
               [heat_view(runs, metric, ["preset"], ["workload", "algo"], span)])
         for state, metric in states.items() for launch, runs in launches.items()])


def sections_of(results: Results, findings: Sequence[Finding]) -> list[Section]:
    return [_claims(findings), _slowdown(results["grid"]), _requests(results), _capacity(results),
            _moe(results["moe"]), remedies(results), steady(results),
            _assumptions(results["sensitivity"]), _fabrics(results), iommu(results),
            *hardware(results)]


def introduction(runs: Sequence[Result]) -> str:
    backends = {value_of(run, "backend") for run in runs}
    means = ("the kernel module" if backends == {"kernel"} else
             f"the {units.listed(sorted(backends))} backend")
    return ("A GPU's Link MMU translates each store that reaches it over a scale-up fabric. This "
            f"is what that costs, from {units.counted(len(runs), 'result')} of {means}.")
