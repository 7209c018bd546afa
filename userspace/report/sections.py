# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Sorts results by their kind, and gives each kind its section."""

from collections.abc import Callable, Sequence

from . import units
from .content import Block, Cell, Listing, Section
from .dimensions import group, noun, shared, short_name, show_value, telling, value_of, varying
from .iterations import COLD, STEADY, is_repeated, iterations_of
from .jobs import scenario_blocks
from .moe import moe_blocks
from .notes import excess, notes_on
from .read import Inputs
from .requests import latency_chart
from .result import Result
from .runs import replay_blocks, run_blocks
from .sensitivity import sensitivity_blocks
from .sizing import sizing_blocks
from .topology import topology_blocks
from .trace import trace_blocks

# A result is of the first kind whose field it has.
KINDS: dict[str, tuple[str, Callable[[Sequence[Result]], list[Block]]]] = {
    "sensitivity": ("Sensitivity", sensitivity_blocks),
    "sizing.cases": ("Sizing", sizing_blocks),
    "moe.layers": ("Mixture of Experts", moe_blocks),
    "jobs": ("Scenarios", scenario_blocks),
    "jobs.name": ("Scenarios, from a CSV", scenario_blocks),
    "imported.format": ("Traces", trace_blocks),
    "slowdown": ("Runs", run_blocks),
    "outcomes.walk": ("Replays", replay_blocks),
}
FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "time_ns": ("time", units.time), "ideal_time_ns": ("ideal time", units.time),
    "slowdown": ("slowdown", units.factor)}


def _kind(result: Result) -> str:
    for field in KINDS:
        if field in result:
            return field
    raise result.refusal("this is not a result of run, sweep, size or replay")


def _introduction(results: Sequence[Result]) -> str:
    varied = units.listed([noun(name) for name in varying(results)])
    return " ".join([": ".join(filter(None, [units.counted(len(results), "result"),
                                             shared(results)])) + ".",
                     *([f"They differ in {varied}."] if varied else []), *notes_on(results)])


def _listing(results: Sequence[Result]) -> Listing:
    names = telling(results)
    iterations = (COLD, STEADY) if any(map(is_repeated, results)) else (COLD,)
    figures = [(iteration, field) for iteration in iterations for field in FIGURES
               if all(field in result for result in results)]
    files = {one.file: one.file.rpartition("/")[2] for one in results}
    is_ambiguous = len(set(files.values())) < len(files)
    is_noted = any(map(excess, results))

    def row(result: Result) -> list[Cell]:
        parts = iterations_of(result)
        return [Cell(f"{result.file if is_ambiguous else files[result.file]}:{result.line}",
                     result=result),
                *(Cell(show_value(name, value_of(result, name)), "figure") for name in names),
                *(Cell(FIGURES[field][1](parts[iteration].number(field))
                       if iteration in parts else "–", "figure") for iteration, field in figures),
                *[Cell(excess(result), "figure")] * is_noted]

    headings = [f"{iteration} " * (len(iterations) > 1) + FIGURES[field][0]
                for iteration, field in figures]
    return Listing("Each result",
                   ["from", *map(short_name, names), *headings, *["note"] * is_noted],
                   [row(one) for one in results])


def sections_of(inputs: Inputs) -> list[Section]:
    found = group(inputs.results, _kind)
    sections = [Section(title, _introduction(found[kind]),
                        [*blocks(found[kind]), *topology_blocks(found[kind]), _listing(found[kind])])
                for kind, (title, blocks) in KINDS.items() if kind in found]
    if inputs.requests:
        sections.append(Section("Requests", blocks=[
            latency_chart(one, f"Latency of each request in {one.name}")
            for one in inputs.requests]))
    return sections
