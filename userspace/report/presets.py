# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A result's keys against its preset, as this version of the command defines that preset."""

import functools
import json
from dataclasses import dataclass

from .command import ask
from .result import FIRST_MODEL, Result, as_text

DEFAULT = "paper"
# What the first release's presets had, where that has changed since.
FIRST_VALUES = {
    name: {"l2.entries": "512", "fabric.launch": launch, "fabric.overhead": overhead,
           "fabric.copy_bandwidth": "unlimited", "fabric.copy_latency": "0ns"}
    for name, launch, overhead in (("a100", "12700ns", "67"), ("h100", "7400ns", "58"),
                                   ("b200", "10800ns", "82"), ("nvl72", "10800ns", "82"))}


@dataclass
class Preset:
    values: dict[str, str]  # by a result's field, such as config.walkers
    fitted: list[str]


@functools.cache
def presets() -> dict[str, Preset]:
    return {one["name"]: Preset(
        {f"config.{key['key']}": as_text(key["value"]) for key in one["keys"]},
        [key["key"] for key in one["keys"] if key["origin"] == "fitted"])
        for one in json.loads(ask("presets", "--json"))["presets"]}


def preset_name(result: Result) -> str:
    """A replay names none, and a result from elsewhere may name one that is not here."""
    name = as_text(result.fields.get("preset"))
    return name if name in presets() else DEFAULT


def _preset_of(result: Result) -> Preset:
    return presets()[preset_name(result)]


def _former_values(result: Result) -> dict[str, str]:
    if result.fields.get("model_version") != FIRST_MODEL:
        return {}
    values = FIRST_VALUES.get(as_text(result.fields.get("preset")), {})
    return {f"config.{key}": value for key, value in values.items()}


def changed_keys(result: Result) -> list[str]:
    """The fields that the preset's name does not say: set by the user, or redefined since."""
    # Where a preset had another value then, today's was the user's own.
    usual = _preset_of(result).values | dict.fromkeys(_former_values(result), "")
    return [name for name, value in result.fields.items()
            if name.startswith("config.") and value is not None
            and (as_text(value) != usual.get(name)
                 or result.fields.get(name.replace("config", "origins", 1)) == "changed")]


def preset_value(result: Result, name: str) -> str:
    return _preset_of(result).values.get(name, "")


def fitted_keys(result: Result) -> list[str]:
    """Without those of moe, if it cannot have run."""
    may_be_moe = result.fields.get("workload") in ("moe", "scenario")
    return [key for key in _all_fitted_keys(result) if may_be_moe or not key.startswith("moe.")]


def _all_fitted_keys(result: Result) -> list[str]:
    """The first release's CSV does not list them, but has their values."""
    if "fitted" in result:
        return result.text("fitted").replace(",", " ").split()
    if "preset" not in result:
        return []
    changed = set(changed_keys(result)) - {name for name, value in _former_values(result).items()
                                           if as_text(result.fields.get(name)) == value}
    formerly = ["fabric.overhead"] if _former_values(result) else []
    return [key for key in _preset_of(result).fitted + formerly
            if f"config.{key}" in result and f"config.{key}" not in changed]
