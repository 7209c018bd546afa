# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Sorts results by their kind, and gives each kind its section."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import units
from .answer import capacity_answer, run_answer, scenario_answer
from .content import Block, Cell, Listing, Section, Statement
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
from .sizing import sizing_answer, sizing_blocks
from .topology import topology_blocks
from .trace import trace_blocks


@dataclass
class Kind:
    title: str
    blocks: Callable[[Sequence[Result]], list[Block]]
    answer: Callable[[Sequence[Result]], list[Block]] = lambda results: []


# A result is of the first kind whose field it has.
KINDS = {
    "sensitivity": Kind("Sensitivity", sensitivity_blocks, run_answer),
    "sizing.cases": Kind("Sizing", sizing_blocks,
                         lambda results: sizing_answer(results) or capacity_answer(results)),
    "moe.layers": Kind("Mixture of Experts", moe_blocks, run_answer),
    "jobs": Kind("Scenarios", scenario_blocks, scenario_answer),
    "jobs.name": Kind("Scenarios, from a CSV", scenario_blocks, scenario_answer),
    "imported.format": Kind("Traces", trace_blocks, run_answer),
    "slowdown": Kind("Runs", run_blocks, run_answer),
    "outcomes.walk": Kind("Replays", replay_blocks),
}
LEADING = "Sizing"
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


def contents_of(inputs: Inputs) -> tuple[list[Block], list[Section]]:
    """The page opens with the whole answer of one kind, and the statements of the others."""
    found = group(inputs.results, _kind)
    kinds = [(kind, found[field]) for field, kind in KINDS.items() if field in found]
    answers = {kind.title: kind.answer(results) for kind, results in kinds}
    leader = LEADING if LEADING in answers else next(iter(answers), "")
    opening = answers.pop(leader, [])
    sections = []
    for kind, results in kinds:
        answer = answers.get(kind.title, [])
        opening += [block for block in answer if isinstance(block, Statement)]
        sections.append(Section(kind.title, _introduction(results), [
            *(block for block in answer if not isinstance(block, Statement)),
            *kind.blocks(results), *topology_blocks(results), _listing(results)]))
    if inputs.requests:
        sections.append(Section("Requests", blocks=[
            latency_chart(one, f"Latency of each request in {one.name}")
            for one in inputs.requests]))
    return opening, sections
