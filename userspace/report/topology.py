# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A cluster's tiers of switches, and how busy the links of each were."""

from collections.abc import Sequence

from . import plot, units
from .content import Block, Chart, View
from .dimensions import labelled, shared
from .plot import Band
from .result import Result

# The row of each tier's switches, and that of the other end of its links. The GPUs are in row 1.
ROWS = {"scale-up": (0, 1), "leaf": (2, 1), "spine": (3, 2)}
MAX_VIEWS = 64


def _band(tier: Result) -> Band:
    if tier.text("name") not in ROWS:
        raise tier.refusal(f"a tier is none of {', '.join(ROWS)}")
    return Band(min(ROWS[tier.text("name")]),
                f"{units.counted(tier.number('links'), 'link')} of "
                f"{units.number(tier.number('link_gb_per_s'))} GB/s",
                {way: (100 * tier.number(f"load_{way}.mean"), 100 * tier.number(f"load_{way}.most"))
                 for way in ("up", "down")}, tier.whole)


def _switches(tier: Result) -> str:
    count = tier.number("switches")
    return f"{units.number(count)} {tier.text('name')} switch{'es' * (count != 1)}"


def _view(result: Result, label: str) -> View:
    tiers = result.parts("topology.tiers")
    bands = list(map(_band, tiers))
    rows = {1: f"{units.counted(result.number('topology.gpus'), 'GPU')} in "
               f"{units.counted(result.number('topology.domains'), 'domain')}",
            **{ROWS[tier.text("name")][0]: _switches(tier) for tier in tiers}}
    return View(plot.tiers(rows, bands),
                "A bar is the mean of a tier's links, and the stroke its busiest. Up is away from "
                "the GPUs. The bisection bandwidth is "
                f"{units.number(result.number('topology.bisection_gb_per_s'))} GB/s.", label)


def topology_blocks(results: Sequence[Result]) -> list[Block]:
    """A CSV has no tiers, and one domain needs no picture."""
    clusters = [one for one in results
                if "topology.domains" in one and one.number("topology.domains") > 1]
    if not clusters:
        return []
    views = [_view(one, label) for label, one in labelled(clusters)[:MAX_VIEWS]]
    return [Chart("Load of each tier", views, shared(clusters))]
