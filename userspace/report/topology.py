# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A cluster's tiers of switches, and how busy the links of each were."""

from collections.abc import Sequence

from . import plot, units
from .content import Block, Chart, View
from .dimensions import describe, in_order, labels_of, shared
from .plot import Band, Row
from .result import Result

# The row of each tier's switches, and that of the other end of its links. The GPUs are in row 1.
ROWS = {"scale-up": (0, 1), "leaf": (2, 1), "spine": (3, 2)}
MAX_VIEWS = 64


def _band(tier: Result) -> Band:
    def load(way: str) -> str:
        return (f"{units.percent(tier.number(f'load_{way}.mean'))} "
                f"(at most {units.percent(tier.number(f'load_{way}.most'))})")

    if tier.text("name") not in ROWS:
        raise tier.refusal(f"a tier is none of {', '.join(ROWS)}")
    return Band(ROWS[tier.text("name")], tier.number("load_up.mean"),
                f"{units.number(tier.number('links'))} links of "
                f"{units.number(tier.number('link_gb_per_s'))} GB/s\n"
                f"up {load('up')}\ndown {load('down')}", tier.whole)


def _view(result: Result, label: str) -> View:
    tiers = result.parts("topology.tiers")
    bands = list(map(_band, tiers))
    rows = [Row(1, "GPUs", result.number("topology.gpus")),
            *(Row(band.rows[0], f"{tier.text('name')} switches", tier.number("switches"))
              for band, tier in zip(bands, tiers))]
    return View(plot.tiers(rows, bands),
                "The share of the time for which a tier's links were busy, in the mean and on the "
                "busiest. Up is away from the GPUs. The bisection bandwidth is "
                f"{units.number(result.number('topology.bisection_gb_per_s'))} GB/s.", label)


def topology_blocks(results: Sequence[Result]) -> list[Block]:
    """A CSV has no tiers, and one domain needs no picture."""
    clusters = [one for one in results
                if "topology.domains" in one and one.number("topology.domains") > 1]
    if not clusters:
        return []
    names = labels_of(clusters)
    return [Chart("Load of each tier", [_view(one, describe(one, names))
                                        for one in in_order(clusters, names)[:MAX_VIEWS]],
                  shared(clusters))]
