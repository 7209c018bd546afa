# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What a page is made of. All strings are plain text; page.py and plot.py escape them."""

from dataclasses import dataclass, field

from .result import Result

Plot = dict[str, object]


@dataclass
class View:
    plot: Plot
    caption: str
    label: str = ""  # what its results share, and those of the chart's other views do not


@dataclass
class Chart:
    """Shows one of its views at a time."""

    title: str
    views: list[View]
    shared: str = ""  # the settings of all that it shows


@dataclass
class Cell:
    text: str
    style: str = ""  # a class in page.css
    result: Result | None = None  # which a click opens


@dataclass
class Listing:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    caption: str = ""


@dataclass
class Statement:
    """An answer in one large sentence, above its small print."""

    text: str
    detail: str = ""
    result: Result | None = None  # which a click opens


Block = Chart | Listing | Statement


@dataclass
class Section:
    title: str
    introduction: str = ""
    blocks: list[Block] = field(default_factory=list)
