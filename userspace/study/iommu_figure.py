# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The measured and the predicted rates as an SVG for the manual, with a panel for each host."""

import html
import math
from collections.abc import Iterator, Sequence

from report import units
from report.plot import COLOURS, GRID

from .figure import svg, text
from .pcie_bench import CREDIT, LARGEST_WINDOW, PAGE, Curves, Host

COLUMNS = 2
LEFT, TOP, BOTTOM = 48, 84, 48
WIDTH, HEIGHT = 310, 170  # of a panel's plot
ACROSS, DOWN = 370, 230  # from one panel to the next
TITLE = "Random reads through an IOMMU: Gb/s by footprint"
LEGEND = "Lines are the model, dots are measured, and the walkers are fitted to the dot in a ring."
START = ' text-anchor="start"'


def _panel(host: Host, model: Curves, fitted: int, left: int, top: int,
           most: int) -> Iterator[str]:
    def x(window: int) -> float:
        return round(left + WIDTH * math.log(window / PAGE, LARGEST_WINDOW / PAGE), 1)

    def y(rate: float) -> float:
        return round(top + HEIGHT * (1 - rate / most), 1)

    yield text(left, top - 10, html.escape(host.label), START + ' font-weight="bold"')
    for tick in range(0, most, 20):
        yield f'<path d="M{left} {y(tick)}h{WIDTH}" stroke="{GRID}"/>'
        yield text(left - 8, y(tick) + 4, str(tick), ' text-anchor="end"')
    for window in (PAGE << power for power in range(0, 13, 4)):
        yield text(x(window), top + HEIGHT + 18, units.size(window))
    for colour, (transfer, curve) in zip(COLOURS, sorted(host.gbit_per_s.items())):
        line = " ".join(f"{x(window)},{y(model[transfer][window])}" for window in sorted(curve))
        yield f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
        below = -6 if transfer == max(host.gbit_per_s) else 17
        yield text(left + 100, y(curve[min(curve)]) + below, f"{transfer} B", f' fill="{colour}"')
        for window, rate in curve.items():
            place = f'cx="{x(window)}" cy="{y(rate)}"'
            yield f'<circle {place} r="3" fill="{colour}"/>'
            if (transfer, window) == (fitted, max(curve)):
                yield f'<circle {place} r="7" fill="none" stroke="{colour}"/>'


def rates_svg(hosts: Sequence[tuple[Host, Curves]], walkers_from: int) -> str:
    fastest = max(max(curve.values()) for host, _ in hosts for curve in host.gbit_per_s.values())
    height = TOP + DOWN * (math.ceil(len(hosts) / COLUMNS) - 1) + HEIGHT + BOTTOM
    parts = [part for i, (host, model) in enumerate(hosts)
             for part in _panel(host, model, walkers_from, LEFT + ACROSS * (i % COLUMNS),
                                TOP + DOWN * (i // COLUMNS), math.ceil(1.2 * fastest))]
    return svg(20 + ACROSS * COLUMNS, height, TITLE, [
        text(16, 50, LEGEND, START), *parts,
        text(16, height - 10, f"Measurements: {CREDIT}", START + ' font-size="11"')])
