# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Sorts results by their kind, and gives each kind its section."""

from collections.abc import Callable, Sequence

from . import units
from .content import Block, Cell, Listing, Section
from .dimensions import (ASKED, describe, group, noun, short_name, show_value, telling, value_of,
                         varying)
from .moe import moe_blocks
from .read import Inputs
from .requests import latency_chart
from .result import Result
from .runs import replay_blocks, run_blocks
from .sensitivity import sensitivity_blocks
from .sizing import sizing_blocks

# A result is of the first kind whose field it has.
KINDS: dict[str, tuple[str, Callable[[Sequence[Result]], list[Block]]]] = {
    "sensitivity": ("Sensitivity", sensitivity_blocks),
    "sizing.cases": ("Sizing", sizing_blocks),
    "moe.layers": ("Mixture of Experts", moe_blocks),
    "slowdown": ("Runs", run_blocks),
    "outcomes.walk": ("Replays", replay_blocks),
}


def _kind(result: Result) -> str:
    for field in KINDS:
        if field in result:
            return field
    raise result.refusal("this is not a result of run, sweep, size or replay")


def _warnings(results: Sequence[Result]) -> str:
    keys = {key for one in results for key in value_of(one, "fitted").replace(",", " ").split()}
    text = f"Fitted settings are in effect: {units.listed(sorted(keys))}. " if keys else ""
    if changed := sum(bool(one.fields.get("outside_changes")) for one in results):
        text += (f"In {changed} of them the Link MMUs were tuned or flushed from outside, so the "
                 "settings alone do not give that result.")
    return text


def _introduction(results: Sequence[Result]) -> str:
    names, first = varying(results), results[0]
    unremarkable = {"collective": value_of(first, "workload"), "root": "0",
                    "warm": "none", "compute_ns": "0", "iters": "1", "warmup": "0"}
    shared = describe(first, [name for name in ASKED if name not in names
                              and value_of(first, name) != unremarkable.get(name)])
    varied = units.listed([noun(name) for name in telling(results, names)])
    return (units.counted(len(results), "result") + (f": {shared}. " if shared else ". ")
            + (f"They differ in {varied}. " if varied else "") + _warnings(results))


def _listing(results: Sequence[Result]) -> Listing:
    names = telling(results, varying(results))
    figures = {name: show for name, show in (
        ("time_ns", units.time), ("ideal_time_ns", units.time), ("slowdown", units.factor),
    ) if all(name in result for result in results)}
    header = [*map(short_name, names), *(name.removesuffix("_ns").replace("_", " ")
                                         for name in figures)]
    return Listing("Each result", ["from", *header], [
        [Cell(f"{one.file.rpartition('/')[2]}:{one.line}", result=one.index),
         *(Cell(show_value(name, value_of(one, name)), "figure") for name in names),
         *(Cell(show(one.number(name)), "figure") for name, show in figures.items())]
        for one in results])


def sections_of(inputs: Inputs) -> list[Section]:
    found = group(inputs.results, _kind)
    sections = [Section(title, _introduction(found[kind]),
                        [*blocks(found[kind]), _listing(found[kind])])
                for kind, (title, blocks) in KINDS.items() if kind in found]
    if inputs.requests:
        sections.append(Section("Requests", blocks=[
            latency_chart(one, f"Latency of each request in {one.name}")
            for one in inputs.requests]))
    return sections
