# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A result's keys against its preset, as this version of the command defines that preset."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass

from .errors import Failure
from .result import FIRST_MODEL, Result, as_text

DEFAULT = "paper"
# Where the command is, from this package: in a build tree, and under a prefix.
COMMANDS = ("../../build/linkmmu", "../../../bin/linkmmu")
# These had the paper's L2 in the first release, so today's value there was the user's own.
NEW_L2 = ("a100", "h100", "b200", "nvl72")


@dataclass
class Preset:
    values: dict[str, str]  # by a result's field, such as config.walkers
    fitted: list[str]


def _listing() -> bytes:
    paths = [os.path.normpath(os.path.join(os.path.dirname(__file__), one)) for one in COMMANDS]
    command = next(filter(os.path.exists, paths), paths[-1])
    try:
        return subprocess.check_output([command, "presets", "--json"], stdin=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Failure(f"cannot list the presets: {error}") from None


@functools.cache
def presets() -> dict[str, Preset]:
    return {one["name"]: Preset(
        {f"config.{key['key']}": as_text(key["value"]) for key in one["keys"]},
        [key["key"] for key in one["keys"] if key["origin"] == "fitted"])
        for one in json.loads(_listing())["presets"]}


def _preset_of(result: Result) -> Preset:
    """A replay names none, and a result from elsewhere may name one that is not here."""
    return presets().get(as_text(result.fields.get("preset")), presets()[DEFAULT])


def changed_keys(result: Result) -> list[str]:
    """The fields that the preset's name does not say: set by the user, or redefined since."""
    usual = _preset_of(result).values
    if result.fields.get("model_version") == FIRST_MODEL and result.fields.get("preset") in NEW_L2:
        usual = usual | {"config.l2.entries": ""}
    return [name for name, value in result.fields.items()
            if name.startswith("config.") and value is not None
            and (as_text(value) != usual.get(name)
                 or result.fields.get(name.replace("config", "origins", 1)) == "changed")]


def fitted_keys(result: Result) -> list[str]:
    """The first release's CSV does not list them, but has their values."""
    if "fitted" in result:
        return result.text("fitted").replace(",", " ").split()
    if "preset" not in result:
        return []
    changed = changed_keys(result)
    return [key for key in _preset_of(result).fitted if f"config.{key}" not in changed]
