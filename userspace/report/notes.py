# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What a reader must know of some results before relying on them."""

from collections.abc import Iterator, Sequence

from . import units
from .dimensions import FOLLOWERS, MODEL_VERSION, describe, value_of, values_of, varying
from .presets import fitted_keys
from .result import FIRST_MODEL, Result


def excess(result: Result) -> str:
    """Empty seats count, so gpus cannot tell. The first release had none, nor exceeds_max_gpus."""
    is_large = (result.whole or result).fields.get("exceeds_max_gpus")
    if is_large is None and "gpus" in result and "config.max_gpus" in result:
        is_large = result.number("gpus") > result.number("config.max_gpus")
    return f"exceeds {describe(result, ['config.max_gpus']) or 'max_gpus'}" if is_large else ""


def _pod(result: Result) -> str:
    seats = [] if value_of(result, "config.ranks") == "packed" else ["config.ranks"]
    return describe(result, ["preset", "gpus", *seats])


def _in(count: int, results: Sequence[Result]) -> str:
    return "" if count == len(results) else f" in {count:,} of them"


def notes_on(results: Sequence[Result]) -> Iterator[str]:
    if fitted := list(filter(None, map(fitted_keys, results))):
        keys = units.listed(sorted({key for keys in fitted for key in keys}))
        yield f"Fitted settings are in effect{_in(len(fitted), results)}: {keys}."
    if large := list(filter(excess, results)):
        pods = dict.fromkeys(f"{_pod(one)} {excess(one)}" for one in large)
        yield (f"The pod is larger than its fabric allows{_in(len(large), results)}: "
               f"{'; '.join(pods)}.")
    versions = values_of(results, MODEL_VERSION)
    if len(versions) > 1:
        yield f"Model versions {units.listed(versions)} are mixed here, and are drawn apart."
    if str(FIRST_MODEL) in versions:
        yield (f"Some results of model version {FIRST_MODEL}, the first release's, have since been "
               "corrected.")
    if any(name in FOLLOWERS for name in varying(results)):
        yield "Input files of the same name had different contents, which are drawn apart."
    if changed := sum(bool(one.fields.get("outside_changes")) for one in results):
        yield (f"The Link MMUs were tuned or flushed from outside{_in(changed, results)}, so the "
               "settings alone do not give that result.")
    if rough := sum(bool(one.fields.get("approximate")) for one in results):
        yield (f"Several of NCCL's channels ran as one{_in(rough, results)}, so those latencies "
               "and L1 outcomes are only rough.")


def brief_notes_on(results: Sequence[Result]) -> list[str]:
    """Without their lists, which the results' section has."""
    return [note.partition(": ")[0].removesuffix(".") + "." for note in notes_on(results)]
