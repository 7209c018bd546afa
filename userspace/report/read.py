# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Reads files of results, and tells their formats apart by what is in them."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from .columns import field_of, field_value
from .errors import BadInput, quoted
from .lines import Line, display_name, read_lines
from .requests import Requests, read_requests
from .result import FIRST_MODEL, TOO_DEEP, Result, count_values, flatten
from .table import Table

MAX_RESULTS = 20_000
MAX_VALUES = 4_000_000
MAX_FILES_OF_REQUESTS = 16
MAX_TITLE_LINES = 32


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object has the same field twice")
    return fields


def _parse_json(text: str) -> dict[str, object]:
    try:
        fields = json.loads(text, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg.removesuffix(' at')} at column {error.pos + 1}; "
                         "each line must be one whole JSON object") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if not isinstance(fields, dict):
        raise ValueError(f"{quoted(text.strip())} is not a JSON object")
    return fields


@dataclass
class Inputs:
    """All that was read. The limits are on the whole, since one page has to hold it."""

    results: list[Result] = field(default_factory=list)
    requests: list[Requests] = field(default_factory=list)
    _values: int = 0

    def read(self, path: str) -> list[Result]:
        """Returns the results that the file added."""
        name, lines, before = display_name(path), read_lines(path), len(self.results)
        for line in itertools.islice(lines, MAX_TITLE_LINES + 1):
            text = line[1].lstrip().lower()
            if text.startswith(("{", "[")):
                self._read_json(name, itertools.chain([line], lines))
                break
            if "format_version" in text or "latency_ns" in text:
                self._read_table(Table(name, itertools.chain([line], lines)))
                break
        else:
            raise BadInput(f"{name}: there are no results in it; give what a command prints "
                           "under --json, or the CSV of sweep or replay")
        return self.results[before:]

    def _add(self, fields: dict[str, object], name: str, line: int) -> None:
        self._values += count_values(fields)
        if len(self.results) == MAX_RESULTS or self._values > MAX_VALUES:
            raise ValueError(f"a report holds up to {MAX_RESULTS:,} results and {MAX_VALUES:,} "
                             "values; split the input")
        result = Result(dict(flatten(fields)), name, line)
        result.check_version()
        for amount in result.fields.keys() & ("gpus", "requested_size", "compute_ns"):
            result.number(amount)
        result.fields.setdefault("model_version", FIRST_MODEL)
        # Nobody asks for the size of these two: it follows the tokens, or the file and its scale.
        if result.fields.get("workload") == "moe":
            result.fields.pop("requested_size", None)
        elif result.fields.get("workload") == "matrix":
            result.fields["matrix.size"] = result.fields.pop("requested_size", None)
        # Nor does anybody ask for what NCCL chose, which would cut a line at each change.
        if result.fields.pop("algo_is_auto", False):
            result.fields |= {"chosen.algo": result.text("algo"), "algo": "auto"}
        self.results.append(result)

    def _read_json(self, name: str, lines: Iterator[Line]) -> None:
        for line, text in lines:
            try:
                self._add(_parse_json(text), name, line)
            except ValueError as error:
                raise BadInput(f"{name}:{line}: {error}") from None

    def _read_table(self, table: Table) -> None:
        if "latency_ns" in table.columns:
            if len(self.requests) == MAX_FILES_OF_REQUESTS:
                raise table.refusal(f"a report holds up to {MAX_FILES_OF_REQUESTS} replays' CSV")
            self.requests.append(read_requests(table))
            return
        before = len(self.results)
        names = [column and field_of(column) for column in table.columns]
        for line, cells in table.rows():
            try:
                self._add({name: field_value(name, cell) for name, cell in zip(names, cells)
                           if name and cell.strip()}, table.name, line)
            except ValueError as error:
                raise table.refusal(str(error)) from None
        if len(self.results) == before:
            raise table.refusal("there is a header, but no results")
