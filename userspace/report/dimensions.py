# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What was asked of each result, what varies among them, and how to lay that out."""

import functools
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from . import units
from .plot import COLOURS, Axis, category_axis
from .result import Result, as_text

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

SIZE = "requested_size"
# Not fields: where a result was read, for results that differ although they asked for the same.
INPUT, INPUT_LINE = "input file", "input line"
# The fields beside config that say what was run, in the order in which labels name them.
ASKED = ("workload", "algo", "file", "collective", "moe.model.file", "moe.routing.kind",
         "moe.routing.file", "preset", "gpus", SIZE, "moe.tokens", "root", "warm", "compute_ns",
         "moe.compute_replaced", "iters", "warmup")
# Any other word in a result is taken to be a choice as well.
NOT_ASKED = ("backend", "fitted")
SHORT_NAMES = {SIZE: "size", "compute_ns": "compute", "moe.model.file": "model",
               "moe.routing.kind": "routing", "moe.routing.file": "routing file",
               "moe.tokens": "tokens", "moe.compute_replaced": "compute replaced"}
NOUNS = {"gpus": "pod size", "compute_ns": "compute time"}
TITLES = {"gpus": "Pod size (GPUs)", SIZE: "Size of each GPU's buffer (bytes)",
          "compute_ns": "Compute time ahead", "iters": "Timed iterations",
          "warmup": "Warm-up iterations", "moe.tokens": "Tokens for each GPU and step",
          "root": "Root (rank)"}


def group(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def is_asked(name: str, value: object) -> bool:
    return name in ASKED or name.startswith("config.") or (
        isinstance(value, str) and "." not in name and name not in NOT_ASKED)


def short_name(name: str) -> str:
    return SHORT_NAMES.get(name, name.removeprefix("config."))


def noun(name: str) -> str:
    return NOUNS.get(name, short_name(name))


def value_of(result: Result, name: str) -> str:
    if name in (INPUT, INPUT_LINE):
        return result.file if name == INPUT else f"line {result.line}"
    return as_text(result.fields.get(name))


def show_value(name: str, value: str) -> str:
    amount = units.magnitude(value)
    if amount is not None and name == SIZE:
        return units.size(amount)
    if amount is not None and name.endswith("_ns"):
        return units.time(amount)
    return value or "–"


def show_setting(name: str, value: str) -> str:
    if name == "gpus":
        return f"{value} GPUs"
    if name in (SIZE, INPUT, INPUT_LINE, "workload", "algo", "file", "moe.model.file", "state"):
        return show_value(name, value)
    return f"{short_name(name)}={show_value(name, value)}"


def describe(result: Result, names: Iterable[str]) -> str:
    return ", ".join(show_setting(name, value) for name in names
                     if (value := value_of(result, name)))


def values_of(results: Iterable[Result], name: str) -> list[str]:
    """Amounts in rising order, and then words in the order in which they came."""
    values = list(dict.fromkeys(value_of(result, name) for result in results))
    return sorted(values, key=lambda value: (units.magnitude(value) is None,
                                             units.magnitude(value) or 0))


def split(results: Iterable[Result], names: Sequence[str]) -> list[list[Result]]:
    return list(group(results, lambda one: tuple(value_of(one, name) for name in names)).values())


def in_order(results: Sequence[Result], names: Sequence[str]) -> list[Result]:
    ranks = [{value: i for i, value in enumerate(values_of(results, name))} for name in names]
    return sorted(results, key=lambda one: [rank[value_of(one, name)]
                                            for name, rank in zip(names, ranks)])


@functools.cache
def _asked(result: Result) -> dict[str, str]:
    return {name: sys.intern(as_text(value)) for name, value in result.fields.items()
            if value is not None and is_asked(name, value)}


def varying(results: Sequence[Result]) -> list[str]:
    """Enough to tell apart any two results that differ."""
    every: dict[str, str] = {}
    differing: set[str] = set()
    for result in results:
        every |= _asked(result)
        differing.update(name for name, _ in _asked(result).items() ^ _asked(results[0]).items())
    names = sorted((name for name in every if name in differing),
                   key=lambda name: ASKED.index(name) if name in ASKED else len(ASKED))
    for place in INPUT, INPUT_LINE:
        if any(len({value_of(one, "time_ns") for one in same}) > 1 and len(split(same, [place])) > 1
               for same in split(results, names)):
            names.append(place)
    return names


def telling(results: Sequence[Result], names: Sequence[str]) -> list[str]:
    """For labels: without what a workload's or a preset's name already says."""
    def follows(name: str, leaders: Sequence[str]) -> bool:
        leaders = [leader for leader in leaders if leader in names]
        return bool(leaders) and len(split(results, leaders)) == len(
            split(results, [*leaders, name]))

    return [name for name in names if not (
        follows(name, ["preset"]) if name.startswith("config.") else
        name == "collective" and follows(name, ["workload", "file"]))]


def axis_of(results: Sequence[Result], name: str, even: bool = False) -> tuple[Axis, list[str]]:
    """The axis, and the value at each of its ticks."""
    values = values_of(results, name)
    shown = [show_value(name, value) for value in values]
    title = TITLES.get(name, short_name(name) + _unit_of(name, values))
    amounts = [amount for value in values if (amount := units.magnitude(value)) is not None]
    if even or len(amounts) < len(values):
        return category_axis(title, shown), values
    positive = [amount for amount in amounts if amount > 0]
    is_wide = len(positive) > 1 and positive[-1] >= 4 * positive[0] and not _is_even(amounts)
    if is_wide and len(positive) < len(amounts):
        return category_axis(f"{title}, not to scale", shown), values
    return Axis(title, list(zip(amounts, shown)), log=is_wide), values


def _is_even(amounts: Sequence[float]) -> bool:
    return len(amounts) > 2 and len({b - a for a, b in zip(amounts, amounts[1:])}) == 1


def _unit_of(name: str, values: Sequence[str]) -> str:
    """Times, rates and sizes carry their unit in each tick."""
    if not any(value.isdigit() for value in values):
        return ""
    if name.endswith(("request", "overhead", "burst")):
        return " (bytes)"
    return " (count)"


@dataclass
class Layout:
    """Each varying name has one place, so the results on a line differ in x alone."""

    series: list[str]
    views: list[str]


def _is_amount(results: Sequence[Result], name: str) -> bool:
    return name not in ("config.seed", "root", "file", INPUT) and sum(
        units.magnitude(value) is not None for value in values_of(results, name)) > 1


def amounts_by_merit(results: Sequence[Result], names: Sequence[str]) -> list[str]:
    """Those along which there are lines to draw, the longest lines first."""
    counts = {name: len(split(results, [other for other in names if other != name]))
              for name in names if _is_amount(results, name)}
    distinct = len(split(results, names))
    return sorted((name for name in counts if 1.5 * counts[name] <= distinct),
                  key=lambda name: (counts[name], name != SIZE))


def lay_out(results: Sequence[Result], x: str | None, by_view: Sequence[str] = ()) -> Layout:
    layout = Layout([], [])
    for name in telling(results, [name for name in varying(results) if name != x]):
        fits = name not in by_view and len(split(results, [*layout.series, name])) <= len(COLOURS)
        (layout.series if fits else layout.views).append(name)
    return layout
