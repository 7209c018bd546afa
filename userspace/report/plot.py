# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The kinds of chart, as plotly's JSON. Every text passes through _markup() here."""

import html
import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .content import Plot
from .result import Result

# Okabe and Ito's colours, which the colour-blind can tell apart. Markers differ as well.
BLUE, ORANGE, GREEN, RED, SKY, PINK, BLACK, GREY = COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#222222", "#999999")
MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross")
OUTCOME_COLOURS = (SKY, ORANGE, GREEN, BLUE, BLACK)
HEAT = ((0.0, "#f7f9fb"), (0.25, "#c3dbee"), (0.6, "#4292c6"), (1.0, "#08306b"))
GRID = "#e4e7eb"
MAX_TICKS = 16
MAX_LABEL = 160
MAX_HOVER = 1200


@dataclass
class Point:
    x: float
    y: float
    hover: str
    result: Result | None = None  # which a click opens


@dataclass
class Series:
    name: str
    points: list[Point]
    colour: str = ""
    dashed: bool = False
    style: int | None = None  # lines with the same one have the same colour and marker


@dataclass
class Axis:
    title: str
    ticks: Sequence[tuple[float, str]] = ()
    log: bool = False
    from_zero: bool = False
    span: tuple[float, float] | None = None


@dataclass
class Band:
    """The links between two rows, of GPUs or of switches."""

    height: int  # of the lower row
    name: str
    loads: dict[str, tuple[float, float]]  # by direction, in percent: the mean and the most
    result: Result | None = None


def category_axis(title: str, names: Sequence[str]) -> Axis:
    return Axis(title, list(enumerate(names)))


def _markup(text: str, width: int, most: int = MAX_LABEL) -> str:
    """plotly reads tags, entities, %{templates} and $TeX$ in every label."""
    lines = [piece for line in text.split("\n")
             for piece in ([line] if len(line) <= width else
                           textwrap.wrap(line[:most] + "…" * (len(line) > most), width,
                                         break_on_hyphens=False))]
    return "<br>".join(html.escape(line, quote=False).replace("%{", "%&#123;")
                       .replace("$", "&#36;") for line in lines)


def _hover(point: Point) -> str:
    return _markup(point.hover, 60, MAX_HOVER)


def _axis(axis: Axis, most_ticks: int = MAX_TICKS, **more: object) -> dict[str, object]:
    layout = {"title": {"text": _markup(axis.title, 44), "standoff": 10}, "automargin": True,
              "type": "log" if axis.log else "linear", "gridcolor": GRID, "zeroline": False,
              "rangemode": "tozero" if axis.from_zero else "normal", "exponentformat": "none",
              "separatethousands": True, **more}
    if axis.span:
        margin = (axis.span[1] - axis.span[0]) / 20
        layout["range"] = [axis.span[0] - margin, axis.span[1] + margin]
    if axis.ticks:
        ticks = axis.ticks[::math.ceil(len(axis.ticks) / most_ticks)]
        layout |= {"tickvals": [place for place, _ in ticks],
                   "ticktext": [_markup(text, 26) for _, text in ticks]}
    elif axis.log:
        layout["dtick"] = 1
    return layout


def _plot(traces: Sequence[object], x: object, y: object, height: int = 350,
          **more: object) -> Plot:
    return {"data": traces, "layout": {"xaxis": x, "yaxis": y, "height": height, **more}}


def _trace(series: Series, sideways: bool = False) -> dict[str, object]:
    x, y = ("y", "x") if sideways else ("x", "y")
    return {"name": _markup(series.name, 44), "hoverinfo": "text",
            x: [point.x for point in series.points], y: [point.y for point in series.points],
            "hovertext": [_hover(point) for point in series.points],
            "customdata": [point.result for point in series.points]}


def _colour(series: Series, position: int) -> str:
    return series.colour or COLOURS[position % len(COLOURS)]


def _line(series: Series, position: int) -> dict[str, object]:
    style = position if series.style is None else series.style
    symbol = MARKERS[style % len(MARKERS)]
    return _trace(series) | {
        "mode": "lines+markers",
        "line": {"color": _colour(series, style), "width": 2,
                 "dash": "dot" if series.dashed else "solid"},
        # Open markers, or small ones that fit inside, so that those that coincide stay in sight.
        "marker": {"symbol": symbol, "size": 5} if series.dashed else
                  {"symbol": f"{symbol}-open", "size": 9, "line": {"width": 2}}}


def _amounts(axis: Axis, series: Sequence[Series]) -> dict[str, object]:
    """With a tick at each power of ten alone, a short logarithmic axis would have one, or none."""
    amounts = [point.y for one in series for point in one.points] or [0]
    is_short = axis.log and not axis.ticks and max(amounts) < 500 * min(amounts)
    return _axis(axis) | ({"dtick": "D2", "tickformat": ",~r"} if is_short else {})


def lines(series: Sequence[Series], x: Axis, y: Axis) -> Plot:
    return _plot([_line(one, i) for i, one in enumerate(series)], _axis(x), _amounts(y, series),
                 showlegend=any(one.name for one in series))


def scatter(series: Sequence[Series], x: Axis, y: Axis, crossed: str) -> Plot:
    """The series that is named gets crosses, to stand out."""
    cross = {"symbol": "x-thin-open", "size": 9, "line": {"width": 2}}
    traces = [_trace(one) | {"mode": "markers", "marker": {
        "color": _colour(one, i), **(cross if one.name == crossed else {"size": 6})}}
        for i, one in enumerate(series)]
    return _plot(traces, _axis(x), _axis(y), showlegend=True)


def bars(series: Sequence[Series], names: Axis, amounts: Axis, stacked: bool = True,
         base: float = 0) -> Plot:
    """Horizontal, so that long names can be read. A point's x is its place among the names."""
    traces = [_trace(one, sideways=True) | {
        "type": "bar", "orientation": "h", "x": [point.y - base for point in one.points],
        "marker": {"color": _colour(one, i), "line": {"color": "white", "width": 0.5}},
    } | ({"base": base} if base else {}) for i, one in enumerate(series)]
    text_lines = max(_markup(text, 26).count("<br>") + 1 for _, text in names.ticks)
    pitch = max(10 + 15 * text_lines, 0 if stacked else 8 + 11 * len(series))
    return _plot(traces, _axis(amounts),
                 _axis(names, len(names.ticks), range=[len(names.ticks) - 0.4, -0.6],
                       showgrid=False, ticks="outside", tickcolor="white"),
                 110 + pitch * len(names.ticks), barmode="stack" if stacked else "group",
                 bargap=0.25, showlegend=any(one.name for one in series))


def heat_map(cells: dict[tuple[int, int], Point], x: Axis, y: Axis, scale: str,
             span: tuple[float, float]) -> Plot:
    """Cells go by column and row, and a point's y is its value. The colours cover the span."""
    def grid(pick: Callable[[Point], object]) -> list[list[object]]:
        return [[pick(cells[column, row]) if (column, row) in cells else None
                 for column in range(len(x.ticks))] for row in range(len(y.ticks))]

    low, high = span
    dark = low + 0.6 * (high - low)
    trace = {"type": "heatmap", "z": grid(lambda point: point.y), "zmin": low, "zmax": high,
             "text": grid(_hover), "hoverinfo": "text",
             "customdata": grid(lambda point: point.result), "hoverongaps": False,
             "colorscale": HEAT, "xgap": 2, "ygap": 2,
             "colorbar": {"title": {"text": _markup(scale, 60), "side": "right"}, "thickness": 12,
                          "outlinewidth": 0}}
    labels = [{"x": column, "y": row, "text": f"{point.y:.{3 if point.y < 10 else 1}f}",
               "showarrow": False,
               "font": {"size": 12, "color": "white" if point.y > dark else BLACK}}
              for (column, row), point in cells.items()]
    plot = _plot([trace], _axis(x, len(x.ticks), showgrid=False,
                                side="top" if len(y.ticks) > 8 else "bottom"),
                 _axis(y, len(y.ticks), showgrid=False, autorange="reversed"),
                 120 + 34 * len(y.ticks), annotations=labels)
    return plot | {"min_width": 240 + 50 * len(x.ticks)}


def tiers(rows: dict[int, str], bands: Sequence[Band]) -> Plot:
    """Rows go by their height. Between them, each direction has a bar, and a stroke at its most."""
    def label(text: str, y: float, **more: object) -> dict[str, object]:
        return {"text": _markup(text, 60), "x": 50, "y": y, "showarrow": False, **more}

    means, mosts, figures = [], [], []
    for band in bands:
        for above, (way, (mean, most)) in zip((0.53, 0.29), band.loads.items()):
            hover = f"{band.name}, {way}\n{mean:.1f}% in the mean, {most:.1f}% on the busiest"
            means.append(Point(band.height + above, mean, hover, band.result))
            mosts.append(Point(band.height + above, most, hover, band.result))
            figures.append(label(f"{way} {mean:.1f}%", band.height + above,
                                 x=1 if most > 40 else most + 1, xanchor="left"))
    stroke = {"symbol": "line-ns-open", "size": 16, "color": BLACK, "line": {"width": 2}}
    traces = [_trace(Series("", means), sideways=True) | {
                  "type": "bar", "orientation": "h", "width": 0.2, "marker": {"color": SKY}},
              _trace(Series("", mosts), sideways=True) | {
                  "mode": "markers", "cliponaxis": False, "marker": stroke}]
    return _plot(
        traces, _axis(Axis("Time for which the links were busy (%)"), range=[0, 100]),
        {"visible": False, "range": [min(rows) - 0.12, max(rows) + 0.12]}, 80 + 110 * len(bands),
        showlegend=False, margin={"l": 12, "r": 16, "t": 28, "b": 48},
        shapes=[{"type": "rect", "x0": 0, "x1": 100, "y0": height - 0.1, "y1": height + 0.1,
                 "fillcolor": GRID, "line": {"color": GREY, "width": 1}} for height in rows],
        annotations=[*(label(name, height) for height, name in rows.items()), *figures,
                     *(label(band.name, band.height + 0.77, bgcolor="white") for band in bands)])
