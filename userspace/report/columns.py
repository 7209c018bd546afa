# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The cells of a sweep's CSV, under the names of their fields."""

import functools
import re

from .command import ask

NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# What sweep puts before a name that a spreadsheet would take for a formula.
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@ ])")
# These stay text, though a file's name may look like a number.
TEXTS = ("file", "moe.model.file", "moe.routing.kind", "jobs.name")


@functools.cache
def _fields() -> dict[str, str]:
    """By column."""
    return dict(map(str.split, ask("sweep", "--columns").splitlines()))


def field_of(column: str) -> str:
    """An unknown column counts as a setting, so that rows which differ in it stay apart."""
    return _fields().get(column, f"config.{column}")


def cell_value(cell: str) -> object:
    cell = cell.strip()
    if match := NUMBER.fullmatch(cell):
        return float(cell) if match[1] or match[2] else int(cell)
    return {"": None, "true": True, "false": False}.get(cell.lower(), FORMULA_GUARD.sub("", cell))


def field_value(field: str, cell: str) -> object:
    """A cell of the jobs is a list, with a word for each."""
    def read(text: str) -> object:
        return FORMULA_GUARD.sub("", text) if field in TEXTS else cell_value(text)

    return list(map(read, cell.split())) if field.startswith("jobs.") else read(cell.strip())
