# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A repeated run's own figures are means over a cold iteration and warm ones. These part them."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from . import units
from .dimensions import ITERATION, variant
from .result import Result

COLD, STEADY, BOTH = "cold", "steady", "cold and steady together"
PREFIXES = {COLD: "first.", STEADY: "steady."}


def is_repeated(result: Result) -> bool:
    return "steady.slowdown" in result


def timed(result: Result) -> str:
    """The iterations that the result's own figures are of."""
    if not is_repeated(result):
        return COLD
    return STEADY if result.fields.get("warmup") else BOTH


@functools.cache
def _iteration(result: Result, name: str) -> Result:
    prefix = PREFIXES[name]
    time = result.number(f"{prefix}time_ns")
    # A CSV may lack the ideal time, and no format has each iteration's bandwidth.
    fields: dict[str, object] = {
        ITERATION: name, "ideal_time_ns": units.ratio(time, result.number(f"{prefix}slowdown"))}
    if "busbw_gb_per_s" in result:
        fields["busbw_gb_per_s"] = units.ratio(
            result.number("busbw_gb_per_s") * result.number("time_ns"), time)
    fields |= {field: value for field, value in result.under(prefix).items() if field != "iters"}
    return replace(variant(result, fields), whole=result)


@functools.cache
def _as_timed(result: Result) -> Result:
    return result.with_fields({ITERATION: timed(result)})


def iterations_of(result: Result, field: str = "slowdown") -> dict[str, Result]:
    """Cold and steady, if the result has the field for each; or else the result as it is."""
    if is_repeated(result) and all(prefix + field in result for prefix in PREFIXES.values()):
        return {name: _iteration(result, name) for name in PREFIXES}
    return {timed(result): _as_timed(result)}


def by_iteration(results: Sequence[Result], field: str = "slowdown") -> Sequence[Result]:
    """Where all are cold, no label needs to say so."""
    if not any(map(is_repeated, results)):
        return results
    return [one for result in results for one in iterations_of(result, field).values()]
