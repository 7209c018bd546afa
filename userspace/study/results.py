# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The study's files, as its report reads them."""

import re
from collections.abc import Sequence
from pathlib import Path

from report.dimensions import describe, value_of
from report.errors import BadInput
from report.read import Inputs
from report.requests import Requests
from report.result import Result

COMMANDS = "commands.txt"


class Results:
    def __init__(self, directory: Path):
        self.inputs = Inputs()
        self._directory = directory
        self._files: dict[str, list[Result]] = {}

    def __getitem__(self, name: str) -> list[Result]:
        if name not in self._files:
            self._files[name] = self.inputs.read(str(self._directory / f"{name}.jsonl"))
            for result in self._files[name]:
                # The page is for passing on, so it does not name the directory.
                result.file = f"{name}.jsonl"
                result.fields.pop("trace.file", None)
        return self._files[name]

    def by_command(self, name: str) -> dict[str, Result]:
        """Of a file for which each command gave one result. Empty if the study made none."""
        commands = re.findall(rf"(?m)^linkmmu (.*) --backend \w+ >>{name}\.jsonl$",
                              (self._directory / COMMANDS).read_text())
        return dict(zip(commands, self[name])) if commands else {}

    def requests(self, name: str) -> Requests:
        self.inputs.read(str(self._directory / f"{name}.csv"))
        return self.inputs.requests[-1]


def where(results: Sequence[Result], wanted: dict[str, object]) -> list[Result]:
    """Never none, since a claim about no runs would hold."""
    found = [result for result in results
             if all(value_of(result, name) == str(value) for name, value in wanted.items())]
    if not found:
        missing = describe(results[0].with_fields(wanted), wanted)
        raise BadInput(f"{results[0].file}: there is no run with {missing}; run the study again")
    return found
