# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""One result, whichever command wrote it and in whichever format."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass

from .errors import BadInput, quoted

FORMAT_VERSION = 1
FIRST_MODEL = 1  # the model_version of a result that states none
MAX_DEPTH = 8
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
MAX_NUMBER = 1e24
OUTCOMES = ("l1_hit", "l1_pending", "l2_hit", "l2_pending", "walk")


@dataclass(eq=False)
class Result:
    """Nested fields have dotted names, as in a sweep's CSV. A field is checked as it is used."""

    fields: dict[str, object]
    file: str
    line: int
    whole: Result | None = None  # what a click opens, if this is a part or a view of another

    def __contains__(self, name: str) -> bool:
        return self.fields.get(name) is not None

    def refusal(self, cause: str) -> BadInput:
        return BadInput(f"{self.file}:{self.line}: {cause}")

    def value(self, name: str) -> object:
        if name not in self:
            raise self.refusal(f"the result has no field '{name}'")
        return self.fields[name]

    def number(self, name: str) -> float:
        value = self.value(name)
        if isinstance(value, bool) or not isinstance(value, (int, float)):
            raise self.refusal(f"{name} is {quoted(value)}, not a number")
        if value < 0:
            raise self.refusal(f"{name} is {value}, but cannot be negative")
        return value

    def text(self, name: str) -> str:
        return as_text(self.value(name))

    def added_ns(self, prefix: str = "") -> float:
        """By translation."""
        return self.number(f"{prefix}time_ns") - self.number(f"{prefix}ideal_time_ns")

    def under(self, prefix: str) -> dict[str, object]:
        """The fields whose names start so, without that start."""
        return {name.removeprefix(prefix): value for name, value in self.fields.items()
                if name.startswith(prefix)}

    def parts(self, name: str) -> list[Result]:
        """The objects in a list. Each stands for this result when it is clicked or refused."""
        items = self.value(name)
        if not (items and isinstance(items, list) and all(isinstance(one, dict) for one in items)):
            raise self.refusal(f"{name} is not a list of objects")
        return [Result(dict(flatten(item)), self.file, self.line, self.whole or self)
                for item in items]

    def with_fields(self, fields: dict[str, object]) -> Result:
        return Result(self.fields | fields, self.file, self.line, self.whole or self)

    def check_version(self) -> None:
        if "format_version" not in self:
            raise self.refusal("there is no format_version, so this is not a result of linkmmu")
        if cause := unreadable(self.number("format_version")):
            raise self.refusal(cause)


def unreadable(version: object) -> str:
    """Why this release cannot read that format_version, or nothing if it can."""
    if version in range(1, FORMAT_VERSION + 1):
        return ""
    return (f"format_version is {as_text(version)[:40] or 'empty'}, but this linkmmu reads only up "
            f"to {FORMAT_VERSION}; use the later one that wrote it")


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return "" if value is None else str(value)


def flatten(fields: dict[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield sys.intern(prefix + name), value


def count_values(value: object, depth: int = 0) -> int:
    """Raises ValueError for what no command writes, and no chart could hold."""
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return 1 + sum(count_values(item, depth + 1) for item in value)
    if isinstance(value, (int, float)) and value and not 1 / MAX_NUMBER < abs(value) < MAX_NUMBER:
        raise ValueError(f"the number {quoted(value)} is out of range")
    return 1
