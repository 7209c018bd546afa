# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A real job's trace: where its step's time goes, and what the result rests on."""

from collections.abc import Sequence

from . import units
from .content import Block, Cell, Listing
from .dimensions import labelled
from .result import Result
from .runs import run_blocks

PARTS = {"time_ns": "Step", "compute_ns": "Compute",
         "exposed_communication_ns": "Exposed communication", "idle_ns": "Waiting",
         "hidden_communication_ns": "Hidden communication"}
# A sweep's rows name much the same operations, and its charts compare them.
MOST_DETAILED = 4


def _time(result: Result, field: str) -> Cell:
    return Cell(units.time(result.number(field)) if field in result else "–", "figure")


def _added(result: Result, time: str, ideal: str) -> Cell:
    return Cell(units.time(round(result.number(time) - result.number(ideal), 3)), "figure")


def _objects(result: Result, field: str) -> list[Result]:
    return result.parts(field) if result.fields.get(field) else []


def _steps(results: Sequence[Result]) -> Listing:
    return Listing("Where the step's time goes, on the lowest rank",
                   ["Run", *PARTS.values(), "Added by translation", "Measured step"],
                   [[Cell(label, result=one), *(_time(one, f"step.{part}") for part in PARTS),
                     _added(one, "step.time_ns", "step.ideal.time_ns"),
                     _time(one, "imported.measured_time_ns")] for label, one in labelled(results)],
                   "Compute, exposed communication and waiting add up to the step.")


def _costliest(label: str, result: Result) -> Listing:
    return Listing(f"Where translation adds most: {label}",
                   ["Operation", "Size", "Ranks", "File", "Place", "Time", "Added", "Measured"],
                   [[Cell(one.text("kind"), result=one),
                     Cell(units.size(one.number("size")), "figure"),
                     Cell(one.text("ranks"), "figure"), Cell(one.text("file").rpartition("/")[2]),
                     Cell(one.text("place"), "figure"), _time(one, "time_ns"),
                     _added(one, "time_ns", "ideal_time_ns"), _time(one, "measured_time_ns")]
                    for one in _objects(result, "step.costliest")])


def _notes(results: Sequence[Result]) -> Listing:
    notes: dict[tuple[str, str, str], None] = {}
    for result in results:
        assumed, file = result.value("imported.assumed"), result.text("file")
        if not isinstance(assumed, list):
            raise result.refusal("imported.assumed is not a list")
        notes |= {(file, "assumed", str(text)): None for text in assumed}
        notes |= {(file, "passed over", f"{one.text('count')} × {one.text('what')}"): None
                  for one in _objects(result, "imported.passed_over")}
    return Listing("What was assumed and passed over", ["Trace", "", "What"],
                   [[*map(Cell, note)] for note in notes])


def trace_blocks(results: Sequence[Result]) -> list[Block]:
    detailed = [pair for pair in labelled(results) if _objects(pair[1], "step.costliest")]
    return [_steps(results), *(_costliest(*pair) for pair in detailed[:MOST_DETAILED]),
            _notes(results), *run_blocks(results)]
