# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What a click opens: the settings and the figures behind a point, a bar or a row."""

from collections.abc import Sequence

from .dimensions import is_asked
from .result import Result, as_text


class Details:
    def __init__(self, results: Sequence[Result]):
        self.results: list[dict[str, object]] = []
        # Names and values repeat from result to result, so each pair is stored once.
        self.fields: dict[tuple[bool, str, str], int] = {}
        self._numbers: dict[Result, int] = {}
        for result in results:
            self.number(result)

    def _field(self, name: str, value: object) -> int:
        return self.fields.setdefault((is_asked(name, value), name, as_text(value)),
                                      len(self.fields))

    def number(self, result: Result) -> int:
        """Its place among the results. One that is not there yet is added."""
        result = result.whole or result
        if result not in self._numbers:
            self._numbers[result] = len(self.results)
            self.results.append({"source": f"{result.file}:{result.line}", "fields": [
                self._field(name, value) for name, value in result.fields.items()
                if not (isinstance(value, list) and value and isinstance(value[0], dict))]})
        return self._numbers[result]
