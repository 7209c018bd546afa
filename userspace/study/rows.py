# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A CSV of published measurements, also as a spreadsheet saves it."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Rows:
    """Those that are not empty. Reading raises ValueError or csv.Error, which name no place."""

    path: Path
    needed: Sequence[str]  # columns, in lower case
    line: int = 0  # the last that was read

    def __iter__(self) -> Iterator[dict[str, str]]:
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, restval="", skipinitialspace=True)
            rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or []]
            self.line = rows.line_num
            if not set(self.needed) <= set(rows.fieldnames):
                raise ValueError(f"the first line must name {', '.join(self.needed)}, with commas")
            for row in rows:
                self.line = rows.line_num
                if any(row.values()):
                    yield row
