# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What translation costs a Mixture of Experts, by layer and by step."""

from collections.abc import Sequence

from . import plot, units
from .compare import SLOWDOWN
from .content import Block, Cell, Chart, Listing, View
from .dimensions import labelled, shared
from .iterations import COLD, STEADY, is_repeated, iterations_of
from .plot import Axis, Point, Series
from .result import Result
from .runs import run_blocks

STATES = {"first": "first step", "steady": "later steps"}
DIRECTIONS = {"dispatch": plot.BLUE, "gather": plot.RED}


def _point(layer: Result, phase: str, name: str) -> Point:
    slowdown = layer.number(f"{phase}.slowdown")
    return Point(layer.number("layer"), slowdown,
                 f"Layer {layer.text('layer')}, {name}: {units.factor(slowdown)}\n"
                 f"{units.time(layer.added_ns(f'{phase}.'))} added, "
                 f"{units.counted(layer.number(f'{phase}.walks'), 'walk')}", layer)


def _caption(layers: Sequence[Result], state: str) -> str:
    added = [sum(layer.added_ns(f"{state}.{way}.") for way in DIRECTIONS) for layer in layers]
    return (f"In the {STATES[state]} translation adds {units.time(added[0])} to the first layer"
            + (f", and {units.time(sum(added[1:]) / len(added[1:]))} to each of the others on "
               "average." if added[1:] else "."))


def _layer_view(result: Result, label: str) -> View:
    layers = result.parts("moe.layers")
    states = [state for state in STATES if state == "first" or is_repeated(result)]
    series = [Series(name := f"{way}, {STATES[state]}",
                     [_point(layer, f"{state}.{way}", name) for layer in layers], colour,
                     dashed=state == "steady")
              for state in states for way, colour in DIRECTIONS.items()]
    x = Axis("Layer (number)", [(layer.number("layer"), layer.text("layer")) for layer in layers])
    return View(plot.lines(series, x, Axis(SLOWDOWN.axis([result]).title)),
                " ".join(_caption(layers, state) for state in states), label)


def layer_chart(results: Sequence[Result]) -> Chart:
    return Chart("Slowdown of each layer's communication",
                 [_layer_view(one, label) for label, one in labelled(results)], shared(results))


def step_listing(results: Sequence[Result]) -> Listing:
    def added(result: Result, state: str) -> Cell:
        step = iterations_of(result).get(COLD if state == "first" else STEADY)
        if step is None:
            return Cell("")
        return Cell(f"{units.time(round(step.added_ns(), 1))} to "
                    f"{units.time(round(step.number('ideal_time_ns'), 1))}", "figure")

    return Listing("What translation adds to a step's communication",
                   ["Run", *map(str.capitalize, STATES.values()), "Pages touched in the pod"],
                   [[Cell(label, result=one), *(added(one, state) for state in STATES),
                     Cell(units.number(one.number("moe.pages_touched.pod")), "figure")]
                    for label, one in labelled(results)])


def moe_blocks(results: Sequence[Result]) -> list[Block]:
    return [layer_chart(results), step_listing(results), *run_blocks(results)]
