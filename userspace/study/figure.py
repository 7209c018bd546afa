# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The heat map as a small SVG, for pages that run no script. It brings its own background."""

from collections.abc import Iterator, Sequence

from report import units
from report.compare import SLOWDOWN
from report.dimensions import SIZE
from report.plot import HEAT
from report.result import Result

LEFT, TOP, RIGHT, BOTTOM = 84, 48, 16, 56
WIDTH, HEIGHT = 62, 34  # of a cell
TITLE = "Slowdown of an all-to-all from cold Link TLBs (× ideal time)"


def _colour(level: float) -> str:
    (start, low), (end, high) = next(pair for pair in zip(HEAT, HEAT[1:]) if level <= pair[1][0])
    part = (level - start) / (end - start)
    return "#" + bytes(round(a + (b - a) * part)
                       for a, b in zip(bytes.fromhex(low[1:]), bytes.fromhex(high[1:]))).hex()


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}"{more}>{words}</text>'


def svg(width: int, height: int, title: str, parts: Sequence[str]) -> str:
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" '
        'text-anchor="middle" fill="#1f2933">',
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
        text(16, 30, title, ' text-anchor="start" font-size="15" font-weight="bold"'),
        *parts, "</svg>\n"])


def _cells(grid: Sequence[Result], sizes: list[float], pods: list[float]) -> Iterator[str]:
    worst = max(map(SLOWDOWN.of, grid))
    for run in grid:
        x = LEFT + WIDTH * sizes.index(run.number(SIZE))
        y = TOP + HEIGHT * pods.index(run.number("gpus"))
        level = max(0, units.ratio(SLOWDOWN.of(run) - 1, abs(worst - 1)))
        yield (f'<rect x="{x + 1}" y="{y + 1}" width="{WIDTH - 2}" height="{HEIGHT - 2}" '
               f'fill="{_colour(level)}"/>')
        yield text(x + WIDTH / 2, y + 22, f"{SLOWDOWN.of(run):.3f}",
                   ' fill="#fff"' * (level > 0.6))


def heat_map_svg(grid: Sequence[Result]) -> str:
    sizes, pods = (sorted({run.number(name) for run in grid}) for name in (SIZE, "gpus"))
    right, bottom = LEFT + WIDTH * len(sizes), TOP + HEIGHT * len(pods)
    return svg(max(right + RIGHT, 560), bottom + BOTTOM, TITLE, [
        *_cells(grid, sizes, pods),
        *(text(LEFT - 8, TOP + HEIGHT * i + 22, f"{gpus} GPUs", ' text-anchor="end"')
          for i, gpus in enumerate(pods)),
        *(text(LEFT + WIDTH * (i + 0.5), bottom + 18, units.size(size), ' font-size="12"')
          for i, size in enumerate(sizes)),
        text((LEFT + right) / 2, bottom + 42, "Size of each GPU's buffer")])
