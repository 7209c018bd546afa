# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Asks the linkmmu command for what only it knows."""

import subprocess
from pathlib import Path

from .errors import Failure

PACKAGE = Path(__file__).resolve().parent
# In a build tree, and under a prefix.
PLACES = PACKAGE / "../../build/linkmmu", PACKAGE / "../../../bin/linkmmu"


def ask(*words: str) -> str:
    command = next(filter(Path.exists, PLACES), PLACES[-1]).resolve()
    try:
        return subprocess.check_output([command, *words], stdin=subprocess.DEVNULL, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Failure(f"cannot run 'linkmmu {' '.join(words)}': {error}") from None
