# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The Python half of 'linkmmu report', which has checked the options and opened the output."""

import sys

from . import units
from .errors import Failure
from .lines import display_name
from .page import render
from .read import Inputs
from .sections import contents_of

MAX_NAMED_FILES = 4


def _page(title: str, paths: list[str]) -> bytes:
    inputs = Inputs()
    for path in paths:
        inputs.read(path)
    files = (units.counted(len(paths), "file") if len(paths) > MAX_NAMED_FILES else
             units.listed([display_name(path) for path in paths]))
    answer, sections = contents_of(inputs)
    return render(title, f"From {files}.", sections, inputs.results, answer)


def main(title: str, *paths: str) -> int:
    """Writes the page to stdout, or one message to stderr."""
    try:
        page = _page(title, list(paths))
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            output.write(page)
        return 0
    except Failure as error:
        failure = error
    except MemoryError:
        failure = Failure("out of memory")
    except OSError as error:
        failure = Failure(f"cannot write the report: {error.strerror}")
    sys.stderr.write(str(failure))
    return failure.status
