# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What was asked of each result, what varies among them, and how to lay that out."""

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from . import units
from .plot import COLOURS, Axis, category_axis
from .presets import DEFAULT, changed_keys
from .result import Result, as_text

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

SIZE = "requested_size"
# Not fields: where a result was read, for results that differ although they asked for the same.
INPUT, INPUT_LINE = "input file", "input line"
MODEL_VERSION = "model_version"
ITERATION = "iteration"  # see iterations.py
# What a file's name usually says. These tell results apart only where it does not.
FOLLOWERS: dict[str, tuple[str, ...]] = {
    "file_digest": ("file",), "model_digest": ("moe.model.file",),
    "routing_digest": ("moe.routing.kind", "moe.routing.file"),
    # The first release has no digests, but these betray most edits.
    "collective": ("workload", "file"), "matrix.size": ("file", "scale"),
    **{f"moe.model.{name}": ("moe.model.file",) for name in ("hidden_size", "experts", "top_k")}}
# The fields beside config that say what was run, in the order in which labels name them.
ASKED = (MODEL_VERSION, "workload", "algo", "file", "moe.model.file", "moe.routing.kind",
         "moe.routing.file", *FOLLOWERS, "preset", "gpus", SIZE, "scale", "moe.tokens", "root",
         "warm", "compute_ns", "moe.compute_replaced", "iters", "warmup", "sizing.within_percent",
         "sizing.p99_bound_ns", "sizing.kind",
         "outside_changes")
# Any other word in a result is taken to be a choice as well.
NOT_ASKED = ("backend", "fitted", "protocol")
# Numbers that name something, so that no line may run along them.
NOT_AMOUNTS = (MODEL_VERSION, "config.seed", "root", "file", "moe.model.file", "outside_changes",
               "config.random.pool", INPUT, *FOLLOWERS)
UNREMARKABLE = {"root": "0", "scale": "1", "warm": "none", "compute_ns": "0", "iters": "1",
                SIZE: "0",  # a scenario has none
                "warmup": "0", "moe.compute_replaced": "false", "sizing.within_percent": "1",
                "sizing.kind": "gpu"}
SHORT_NAMES = {SIZE: "size", "compute_ns": "compute", "moe.model.file": "model",
               "moe.routing.kind": "routing", "moe.routing.file": "routing file",
               "moe.tokens": "tokens", "moe.compute_replaced": "compute replaced",
               "sizing.within_percent": "within_percent", "chosen.algo": "algo"}
NOUNS = {"gpus": "pod size", "compute_ns": "compute time", MODEL_VERSION: "model version"}
TITLES = {"gpus": "Pod size (GPUs)", SIZE: "Size of each GPU's buffer (bytes)",
          "compute_ns": "Compute time ahead", "iters": "Timed iterations",
          "warmup": "Warm-up iterations", "moe.tokens": "Tokens for each GPU and step",
          "root": "Root (rank)", "scale": "Scale of the matrix (factor)",
          "sizing.within_percent": "Time that may be lost (%)",
          "config.fabric.ber": "Bit error rate (fabric.ber)",
          "config.random.zipf": "Skew of the places (random.zipf)"}
# How the names end whose bare numbers are no counts.
UNITS = {"bytes": ("request", "overhead", "burst", "packet", "access", "chunk", "size", "buffer",
                   "ecn", "bar1", "least_part", "bytes"),
         "factor": ("efficiency", "oversubscription", "cost.compare"), "exponent": ("zipf",),
         "each second": ("map.rate",), "TFLOPS": ("tflops",), "bits": ("cost.walker",)}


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
        return units.exact_time(amount)
    return value or "–"


def show_setting(name: str, value: str) -> str:
    if name == "gpus":
        return f"{value} GPUs"
    if name in (SIZE, INPUT, INPUT_LINE, "workload", "algo", "file", "moe.model.file", "state",
                ITERATION):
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


def variant(result: Result, fields: dict[str, object]) -> Result:
    """The result's settings with these fields, and none of its figures."""
    kept = {name: value for name, value in result.fields.items()
            if is_asked(name, value) or (name.startswith("origins.") and value == "changed")}
    return Result(kept | fields, result.file, result.line)


@functools.cache
def _asked(result: Result) -> list[str]:
    """Without the keys for which the preset's name stands."""
    return [name for name, value in result.fields.items() if not name.startswith("config.")
            and value is not None and is_asked(name, value)] + changed_keys(result)


def _settings(results: Sequence[Result]) -> list[str]:
    names = dict.fromkeys(name for result in results for name in _asked(result))
    return sorted(names, key=lambda name: ASKED.index(name) if name in ASKED else
                  len(ASKED) + (not name.startswith("config.")))


def _differ(results: Iterable[Result], name: str) -> bool:
    return len({value_of(one, name) for one in results}) > 1


def _tells(results: Sequence[Result], name: str) -> bool:
    if name not in FOLLOWERS:
        return _differ(results, name)
    stating = [one for one in results if name in one]
    return any(_differ(same, name) for same in split(stating, FOLLOWERS[name]))


def _disagree(results: Sequence[Result]) -> bool:
    """Whether any figure that two of them have is not the same in both."""
    seen: dict[str, float] = {}
    return any(seen.setdefault(name, value) != value for one in results
               for name, value in one.fields.items() if isinstance(value, (int, float)))


def varying(results: Sequence[Result]) -> list[str]:
    """Enough to tell apart any two results that differ."""
    names = [name for name in _settings(results) if _tells(results, name)]
    for place in INPUT, INPUT_LINE:
        if any(_differ(same, place) and _disagree(same) for same in split(results, names)):
            names.append(place)
    return names


def _common(results: Sequence[Result]) -> list[str]:
    return [name for name in _settings(results) if not _differ(results, name)]


def _keys(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith("config.")]


def telling(results: Sequence[Result]) -> list[str]:
    """For labels: what varies. A preset is never named without the keys that depart from it."""
    names = varying(results)
    return names + _keys(_common(results)) if "preset" in names else names


def labels_of(results: Sequence[Result]) -> list[str]:
    """The names that tell the results apart; for a lone result, those that say what it is."""
    preset = [] if value_of(results[0], "preset") == DEFAULT else ["preset"]
    return telling(results) or ["workload", *preset, "gpus", SIZE, *_keys(_common(results))]


def labelled(results: Sequence[Result], names: Sequence[str] = ()) -> list[tuple[str, Result]]:
    """In order, each with its label. By default that has what tells them apart."""
    names = names or labels_of(results)
    return [(describe(one, names), one) for one in in_order(results, names)]


def shared(results: Sequence[Result]) -> str:
    """The settings that all of them have."""
    usual = UNREMARKABLE | {"collective": value_of(results[0], "workload")}
    return describe(results[0], [
        name for name in _common(results) if name != MODEL_VERSION
        and (name == "collective" or name not in FOLLOWERS)
        and value_of(results[0], name) != usual.get(name)])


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
    if name.endswith("_ns") or not any(value.isdigit() for value in values):
        return ""
    return next((f" ({unit})" for unit, ends in UNITS.items() if name.endswith(ends)), " (count)")


@dataclass
class Layout:
    """Each varying name has one place, so the results on a line differ in x alone."""

    series: list[str]
    views: list[str]


def _is_amount(results: Sequence[Result], name: str) -> bool:
    return name not in NOT_AMOUNTS and sum(
        units.magnitude(value) is not None for value in values_of(results, name)) > 1


def amounts_by_merit(results: Sequence[Result], names: Sequence[str]) -> list[str]:
    """Those along which there are lines to draw, the longest lines first."""
    counts = {name: len(split(results, [other for other in names if other != name]))
              for name in names if _is_amount(results, name)}
    distinct = len(split(results, names))
    return sorted((name for name in counts if 1.5 * counts[name] <= distinct),
                  key=lambda name: (counts[name], name != SIZE))


def lay_out(results: Sequence[Result], x: str | None, by_view: Sequence[str] = ()) -> Layout:
    """The iteration has no place: it needs no colour, and both always share a view."""
    layout = Layout([], [])
    for name in telling(results):
        if name in (x, ITERATION):
            continue
        fits = name not in by_view and len(split(results, [*layout.series, name])) <= len(COLOURS)
        (layout.series if fits else layout.views).append(name)
    return layout
