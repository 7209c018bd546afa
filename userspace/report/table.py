# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""CSV, as the commands write it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Iterator

from .errors import BadInput, quoted
from .lines import Line

MAX_COLUMNS = 1024
DECIMAL = re.compile(r"[0-9]+\.[0-9]+")
MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


class Table:
    def __init__(self, name: str, lines: Iterator[Line]):
        header = next(lines)
        self.name = name
        self._line, text = header
        self._lines = lines
        self._separator = max(",;\t|", key=text.count)
        self.columns = [cell.strip().lower() for cell in next(self._split(iter([header])))]
        named = list(filter(None, self.columns))
        if len(self.columns) > MAX_COLUMNS:
            raise self.refusal(f"there are more than {MAX_COLUMNS} columns")
        for column in named:
            if named.count(column) > 1:
                raise self.refusal(f"the column {quoted(column)} is there twice")

    def refusal(self, cause: str) -> BadInput:
        return BadInput(f"{self.name}:{self._line}: {cause}")

    def _texts(self, lines: Iterator[Line]) -> Iterator[str]:
        for self._line, text in lines:
            yield text

    def _split(self, lines: Iterator[Line]) -> Iterator[list[str]]:
        try:
            yield from csv.reader(self._texts(lines), delimiter=self._separator,
                                  skipinitialspace=True, strict=True)
        except csv.Error as error:
            raise self.refusal(f"this is not CSV: {error}") from None

    def _without_thousands(self, rows: Iterator[list[str]]) -> Iterator[list[str]]:
        """Where semicolons are the custom, 1.280 is a thousand, unless another cell says not."""
        doubt = None
        for cells in rows:
            yield cells
            for cell in filter(DECIMAL.fullmatch, map(str.strip, cells)):
                if not MAYBE_THOUSANDS.fullmatch(cell):
                    yield from rows
                    return
                doubt = doubt or self.refusal(f"between semicolons, '{cell}' could be a decimal or "
                                              "thousands; save the file with commas")
        if doubt:
            raise doubt

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """A repeated header, as in files that were joined, is passed over."""
        rows = self._split(self._lines)
        for cells in self._without_thousands(rows) if self._separator == ";" else rows:
            if len(cells) != len(self.columns):
                raise self.refusal(f"the row has {len(cells)} cells, "
                                   f"but the header has {len(self.columns)}")
            if cells[0].lower() != self.columns[0] or [*map(str.lower, cells)] != self.columns:
                yield self._line, cells
