# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The paper's claims, and a verdict on each that follows from the results alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from report import units
from report.breakdown import outcome_share, trip_share
from report.content import Cell, Listing
from report.dimensions import SIZE, split, value_of
from report.result import Result
from report.sizing import cases_of

from .experiments import UNFITTED
from .measurements import MIB
from .results import Results, where

REPRODUCED, FITTED, NOT_REPRODUCED = VERDICTS = ("reproduced", "fitted", "not reproduced")
ABOUT = 0.25  # of the paper's overhead or share, either way
NEAR = 0.05
SAME = 0.01

Measure = Callable[[Sequence[Result]], float]


@dataclass
class Claim:
    text: str
    figure: str  # what is measured
    file: str  # FILE-unfitted has such runs without the fitted settings
    measure: Measure
    show: Callable[[float], str]
    least: float | None
    most: float | None

    def holds(self, value: float) -> bool:
        return (self.least is None or value >= self.least) and (
            self.most is None or value <= self.most)

    def tolerance(self) -> str:
        bounds = [self.show(bound) for bound in (self.least, self.most) if bound is not None]
        side = "at most " if self.least is None else "at least " if self.most is None else ""
        return side + " to ".join(bounds)


def _about(figure: float, base: float = 0) -> tuple[float, float]:
    return figure - ABOUT * (figure - base), figure + ABOUT * (figure - base)


def _on_16(runs: Sequence[Result], mib: int) -> Result:
    return where(runs, {"gpus": 16, SIZE: mib * MIB})[0]


def share_with_wait(run: Result) -> float:
    return trip_share(run, "translation", "ordered_wait")


def _largest_on_16(runs: Sequence[Result]) -> Result:
    return max(where(runs, {"gpus": 16}), key=lambda run: run.number(SIZE))


def l2_costs(runs: Sequence[Result], entries: int) -> list[float]:
    """For each layout, the time over that with the largest L2, less one."""
    def time(layout: Sequence[Result], count: int) -> float:
        return where(layout, {"config.l2.entries": count})[0].number("time_ns")

    return [units.ratio(time(layout, entries), time(layout, 32768)) - 1
            for layout in split(runs, ["config.layout"])]


def _pages_for_each_source(sizings: Sequence[Result]) -> float:
    cases = where([case for sizing in sizings for case in cases_of(sizing)],
                  {"config.fabric.route": "pair", "state": "first"})
    return max((units.ratio(case.number("case.working_set_pages.gpu"),
                            case.number("case.remote_sources")) for case in cases),
               key=lambda pages: abs(pages - 1))


def _change(share: float) -> str:
    return f"{share:.1%}"


CLAIMS = (
    Claim("A 1 MiB all-to-all is up to 1.4× slower", "The worst slowdown of any pod", "grid",
          lambda runs: max(run.number("slowdown") for run in where(runs, {SIZE: MIB})),
          units.factor, *_about(1.4, 1)),
    Claim("At 16 MiB it is about 1.1× slower", "Slowdown, 16 GPUs", "grid",
          lambda runs: _on_16(runs, 16).number("slowdown"), units.factor, *_about(1.1, 1)),
    Claim("Larger ones are hardly slower", "The worse of 64 and 256 MiB, 16 GPUs", "grid",
          lambda runs: max(_on_16(runs, mib).number("slowdown") for mib in (64, 256)),
          units.factor, None, 1 + NEAR),
    Claim("Translation is about 30% of a round trip",
          "Its share at 1 MiB, 16 GPUs, without the wait behind earlier misses", "grid",
          lambda runs: _on_16(runs, 1).number("translation_share"), units.percent, *_about(0.3)),
    Claim("Translation's cost to a request falls towards zero with size",
          "Its share at the largest size, 16 GPUs, with the wait behind earlier misses", "grid",
          lambda runs: share_with_wait(_largest_on_16(runs)), units.percent, None, NEAR),
    Claim("The L1 or its MSHRs serve over 90% of requests", "Their share at 1 MiB, 16 GPUs", "grid",
          lambda runs: outcome_share(_on_16(runs, 1), "l1_hit", "l1_pending"),
          units.percent, 0.9, None),
    Claim("The working set is one page for each remote source",
          "Live pages for each, where each stores to several; the worse layout", "pages",
          _pages_for_each_source, "{:.2f}".format, 1 - NEAR, 1 + NEAR),
    Claim("An L2 of 32 entries is as good as one of 32,768",
          "Difference in time, 32 GPUs, the worse layout", "l2",
          lambda runs: max(abs(cost) for cost in l2_costs(runs, 32)), _change, None, SAME),
    Claim("An L2 of 16 entries is slower", "Time added, 32 GPUs, the worse layout", "l2",
          lambda runs: max(l2_costs(runs, 16)), _change, SAME, None),
)


@dataclass
class Finding:
    claim: Claim
    value: float
    unfitted: float

    @property
    def verdict(self) -> str:
        if not self.claim.holds(self.value):
            return NOT_REPRODUCED
        return REPRODUCED if self.claim.holds(self.unfitted) else FITTED


def judge(claim: Claim, results: Results) -> Finding:
    unfitted = results[f"{claim.file}-unfitted"]
    for run in unfitted:
        if keys := value_of(run, "fitted"):
            raise run.refusal(f"this run should have nothing fitted, but has {keys}")
    return Finding(claim, claim.measure(results[claim.file]), claim.measure(unfitted))


def tally(findings: Sequence[Finding]) -> str:
    verdicts = [finding.verdict for finding in findings]
    return f"Of {len(findings)} claims: " + units.listed(
        [f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS]) + "."


def claim_listing(findings: Sequence[Finding]) -> Listing:
    rows = [[Cell(one.claim.text), Cell(one.verdict, one.verdict.replace(" ", "-")),
             *(Cell(one.claim.show(value), "figure") for value in (one.value, one.unfitted)),
             Cell(one.claim.tolerance(), "figure"), Cell(one.claim.figure)] for one in findings]
    return Listing(
        "", ["Claim", "Verdict", "Here", "Without the fit", "Must be", "What is measured"],
        rows, f"{tally(findings)} A claim is reproduced if it holds both at the defaults and "
        f"without the fit, that is with {units.listed(UNFITTED.split())}. It is fitted if it holds "
        "only at the defaults, which were chosen to match the paper. “About” and “up to” allow "
        f"{ABOUT:.0%} of the paper's overhead or share either way.")
