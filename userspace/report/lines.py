# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The lines of a text file."""

import io
import re
import sys
from collections.abc import Iterator

from .errors import BadInput

MAX_FILE_MIB = 256
MAX_LINE_MIB = 4
MAX_IGNORED_LINES = 100_000

# A blank line, an empty row, a comment, or the command's own note in a file made with 2>&1. A row
# that starts with a spreadsheet's error, such as #REF!, is no comment.
IGNORED = re.compile(r"[\s,;]*$|\s*(#(?![A-Z/0]+[!?]?[,;\t|])|//|linkmmu: )")

Line = tuple[int, str]


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def _bounded(stream: io.TextIOWrapper, name: str) -> Iterator[Line]:
    total = ignored = 0
    for number, line in enumerate(iter(lambda: stream.readline((MAX_LINE_MIB << 20) + 1), ""), 1):
        total += len(line)
        if "\0" in line:
            raise BadInput(f"{name}:{number}: this is not text; results are JSON lines or CSV, and "
                           "text must be UTF-8, to which iconv converts it")
        if len(line) > MAX_LINE_MIB << 20:
            raise BadInput(f"{name}:{number}: the line is longer than {MAX_LINE_MIB} MiB")
        if total > MAX_FILE_MIB << 20:
            raise BadInput(f"{name}: the file is larger than {MAX_FILE_MIB} MiB")
        if not IGNORED.match(line):
            yield number, line.lstrip("\ufeff")
        elif (ignored := ignored + 1) > MAX_IGNORED_LINES:
            raise BadInput(f"{name}: over {MAX_IGNORED_LINES:,} lines are blank or comments")


def read_lines(path: str) -> Iterator[Line]:
    """With their numbers, and without blank lines and comments."""
    name = display_name(path)
    try:
        with open(sys.stdin.fileno() if path == "-" else path, encoding="utf-8-sig",
                  errors="replace", closefd=path != "-") as stream:
            yield from _bounded(stream, name)
    except OSError as error:
        raise BadInput(f"cannot read '{name}': {error.strerror}") from None
