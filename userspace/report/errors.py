# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Failures that the user can mend. Their statuses are the command's."""


class Failure(Exception):
    status = 1


class BadInput(Failure):
    status = 2


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return f"'{text[:40]}...'" if len(text) > 40 else f"'{text}'"
