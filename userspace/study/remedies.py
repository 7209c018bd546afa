# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The two remedies against their lead time, and the cases in which they fail."""

from collections.abc import Sequence

from report import units
from report.breakdown import WARMING, breakdown_view
from report.compare import SLOWDOWN, line_chart
from report.content import Block, Chart, Section
from report.dimensions import SIZE, describe
from report.result import Result

from .experiments import REMEDY_CASES
from .results import Results, where

REMEDIES = {"pretranslate": "Pre-translation", "prefetch": "Prefetch"}


def _lead(run: Result) -> float:
    return run.number("compute_ns")


def _shown(run: Result) -> float:
    """A difference that the page cannot show is neither a gain nor harm."""
    return round(SLOWDOWN.of(run), 3)


def _leads(runs: Sequence[Result]) -> str:
    return units.listed([units.time(_lead(run)) for run in runs])


def _gain(runs: Sequence[Result], mode: str, cold: float) -> str:
    runs = sorted(where(runs, {"warm": mode}), key=_lead)
    best = min(runs, key=_shown)
    if _shown(best) >= cold:
        return f"{REMEDIES[mode]} wins nothing back, with any lead."
    won = units.ratio(cold - SLOWDOWN.of(best), cold - 1)
    text = (f"{REMEDIES[mode]} wins back at best {won:.0%} of the loss, "
            f"to {units.factor(SLOWDOWN.of(best))} at {_leads([best])}")
    if useless := [run for run in runs if _shown(run) == cold]:
        text += f"; it gains nothing at {_leads(useless)}"
    if harmful := [run for run in runs if _shown(run) > cold]:
        text += f"; it does harm at {_leads(harmful)}"
    return text + "."


def _chart(name: str, runs: Sequence[Result]) -> Chart:
    chart = line_chart(f"Slowdown by lead time: {name}", runs, SLOWDOWN, "compute_ns")
    cold = _shown(where(runs, {"warm": "none"})[0])
    chart.views[0].caption = " ".join([f"Without a remedy the slowdown is {units.factor(cold)}.",
                                       *(_gain(runs, mode, cold) for mode in REMEDIES)])
    return chart


def remedies(results: Results) -> Section:
    blocks: list[Block] = [_chart(name, results[file]) for file, (name, _) in REMEDY_CASES.items()]
    longest = [max(where(results[file], {"warm": mode}), key=_lead).with_fields({"state": name})
               for file, (name, _) in REMEDY_CASES.items() for mode in REMEDIES]
    blocks.append(Chart(f"{WARMING.title}, with a lead of {units.time(_lead(longest[0]))}",
                        [breakdown_view(longest, WARMING, ["state", "warm"], "")]))
    return Section(
        "Remedies",
        "The paper proposes two and evaluates neither. Before an all-to-all "
        f"({describe(longest[0], ['gpus', SIZE])}), either each source sends a small request for "
        "every page (pre-translation), or the destination asks its own Link MMU (prefetch). "
        "Their lead is the compute time before the collective. In the last case an unrelated "
        "map flushes the TLBs as the collective starts, so only what is asked for later counts.",
        blocks)
