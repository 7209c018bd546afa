# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Numbers as people read them, and settings as numbers."""

import re
from collections.abc import Sequence

SIZE_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")
NS_PER_UNIT = {"ps": 1e-3, "ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}
SCALES = {
    "": 1.0,
    **NS_PER_UNIT,
    **{letter: 1024.0 ** power for power, letter in enumerate("KMGTP", 1)},
    **{f"{letter}B/s": 1000.0 ** power for power, letter in enumerate("KMGT", 1)},
}


def magnitude(value: str) -> float | None:
    """The amount in "16", "2M", "50ns" or "100GB/s". None for a word or a switch."""
    match = re.fullmatch(r"([0-9]{1,20}(?:\.[0-9]{1,20})?(?:e-[0-9]{1,2})?)(\D*)", value)
    return float(match[1]) * SCALES[match[2]] if match and match[2] in SCALES else None


def number(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def size(count: float) -> str:
    """For a setting, which must not read the same as its neighbour."""
    power = max((p for p in range(len(SIZE_UNITS))
                 if count >= 1024 ** p and 4 * count % 1024 ** p == 0), default=0)
    return f"{number(count / 1024 ** power)} {SIZE_UNITS[power]}"


def time_unit(ns: float) -> tuple[str, float]:
    """The unit that suits this time, and the nanoseconds in it."""
    unit = next((unit for unit in ("s", "ms", "us") if abs(ns) >= NS_PER_UNIT[unit]), "ns")
    return unit.replace("u", "µ"), NS_PER_UNIT[unit]


def time(ns: float) -> str:
    unit, scale = time_unit(ns)
    return f"{ns / scale:,.3f}".rstrip("0").rstrip(".") + f" {unit}"


def rough_time(ns: float) -> str:
    """To four digits, and never broken over two lines."""
    return time(float(f"{round(ns, 3):.4g}") + 0.0).replace(" ", "\N{NO-BREAK SPACE}")


def exact_time(ns: float) -> str:
    unit, scale = time_unit(ns)
    return f"{ns / scale:.15g} {unit}"


def factor(ratio: float) -> str:
    return f"{ratio:.3f}×"


def percent(share: float) -> str:
    """Never rounds a few to none, or nearly all to all."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
