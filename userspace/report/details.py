# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What a click opens: the settings and the figures behind a point, a bar or a row."""

from collections.abc import Iterator, Sequence

from .dimensions import is_asked
from .presets import changed_keys, preset_name, preset_value
from .result import Result, as_text


def _rows(result: Result, changed: set[str]) -> Iterator[tuple[str, ...]]:
    """Each has the id of its table in page.html, and then its cells."""
    for name, value in result.fields.items():
        key, text = name.removeprefix("config."), as_text(value)
        if name in changed:
            usual = preset_value(result, name)
            yield "changed", key, text, f"preset: {usual}" if usual else ""
        elif key != name:
            yield "kept", key, text, as_text(result.fields.get(f"origins.{key}"))
        elif not (name.startswith("origins.")
                  or isinstance(value, list) and value and isinstance(value[0], dict)):
            yield "asked" if is_asked(name, value) else "found", name, text


class Details:
    def __init__(self, results: Sequence[Result]):
        self.results: list[dict[str, object]] = []
        # Names and values repeat from result to result, so each row is stored once.
        self.fields: dict[tuple[str, ...], int] = {}
        self._numbers: dict[Result, int] = {}
        for result in results:
            self.number(result)

    def number(self, result: Result) -> int:
        """Its place among the results. One that is not there yet is added."""
        result = result.whole or result
        if result not in self._numbers:
            self._numbers[result] = len(self.results)
            changed = set(changed_keys(result))
            self.results.append({
                "source": f"{result.file}:{result.line}",
                "departure": f"{'Changed' if changed else 'No key differs'} from the preset "
                             f"{preset_name(result)}",
                "fields": [self.fields.setdefault(row, len(self.fields))
                           for row in _rows(result, changed)]})
        return self._numbers[result]
