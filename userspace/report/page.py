# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""One HTML file with everything in it. Its policy lets it load nothing, and run only our script."""

import base64
import hashlib
import html
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .content import Block, Cell, Chart, Listing, Section, Statement, View
from .details import Details
from .errors import Failure
from .result import Result

HERE = Path(__file__).parent
SCRIPTS = ("crowds.js", "dialog.js", "picture.js", "page.js")
MAX_PICTURE_NAME = 100
DEBIAN_PLOTLY = "/usr/share/python3-plotly/plotly.js"
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_plotly() -> str:
    path = os.environ.get("LINKMMU_PLOTLY", DEBIAN_PLOTLY)
    try:
        return Path(path).read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        raise Failure(f"cannot read plotly's script, '{path}'; install the package python3-plotly, "
                      "or set LINKMMU_PLOTLY to a copy of plotly.min.js") from None


def _printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def _text(text: str) -> str:
    return html.escape(_printable(text))


def _paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>" if text else ""


def _cell(cell: Cell, details: Details) -> str:
    text = _text(cell.text)
    if cell.result is not None:
        text = f'<button data-result="{details.number(cell.result)}">{text}</button>'
    return f'<td class="{cell.style}">{text}</td>' if cell.style else f"<td>{text}</td>"


def _listing(listing: Listing, details: Details) -> str:
    header = "".join(f"<th>{_text(name)}</th>" for name in listing.header)
    rows = "\n".join(f"<tr>{''.join(_cell(cell, details) for cell in row)}</tr>"
                     for row in listing.rows)
    title = f"<h3>{_text(listing.title)}</h3>" if listing.title else ""
    return (f'<figure>{title}<div class="scroll{" long" * (len(listing.rows) > 16)}"><table>'
            f"<thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>"
            f"<figcaption>{_text(listing.caption)}</figcaption></figure>")


def _chart(chart: Chart) -> str:
    options = "".join(f"<option>{_text(view.label)}</option>" for view in chart.views)
    # Without autocomplete="off", Back and reload restore the menu's entry but not its view.
    choice = (f'<label>Showing <select autocomplete="off">{options}</select></label>'
              if len(chart.views) > 1 else "")
    return (f'<figure class="chart"><h3>{_text(chart.title)}</h3>{_paragraph(chart.shared)}{choice}'
            '<div class="scroll"><div class="plot"></div></div>'
            f"<figcaption>{_text(chart.views[0].caption)}</figcaption></figure>")


def _statement(statement: Statement, details: Details) -> str:
    button = ("" if statement.result is None else
              f' <button data-result="{details.number(statement.result)}">All settings</button>')
    return (f'<div class="statement"><p>{_text(statement.text)}</p>'
            f'<p class="hint">{_text(statement.detail)}{button}</p></div>')


def _block(block: Block, details: Details) -> str:
    if isinstance(block, Statement):
        return _statement(block, details)
    return _chart(block) if isinstance(block, Chart) else _listing(block, details)


def _body(sections: Sequence[Section], details: Details) -> Iterator[str]:
    if len(sections) > 1:
        yield "<nav>" + " ".join(f'<a href="#section-{i}">{_text(section.title)}</a>'
                                 for i, section in enumerate(sections)) + "</nav>"
    for i, section in enumerate(sections):
        yield f'<section id="section-{i}"><h2>{_text(section.title)}</h2>'
        yield _paragraph(section.introduction)
        yield from (_block(block, details) for block in section.blocks)
        yield "</section>"


def _data(blocks: Sequence[Block], details: Details) -> str:
    def encoded(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=details.number)

    def described(chart: Chart, view: View) -> dict[str, object]:
        """The digest keeps pictures apart whose words are the same, or were cut."""
        settings = ", ".join(filter(None, [view.label, chart.shared]))
        words = re.sub("[^a-z0-9]+", "-", f"linkmmu {chart.title} {settings}".lower())
        shown = view.plot | {"caption": view.caption, "settings": settings}
        digest = hashlib.sha256(_printable(chart.title + encoded(shown)).encode()).hexdigest()
        return shown | {"picture": f"{words[:MAX_PICTURE_NAME].strip('-')}-{digest[:8]}.png"}

    # Encoding the charts numbers the results that they open, so it comes first.
    charts = encoded([[described(block, view) for view in block.views]
                      for block in blocks if isinstance(block, Chart)])
    text = (f'{{"charts":{charts},"results":{encoded(details.results)},'
            f'"fields":{encoded(list(details.fields))}}}')
    return _printable(text).replace("<", "\\u003c")


def render(title: str, introduction: str, sections: Sequence[Section],
           results: Sequence[Result], answer: Sequence[Block] = ()) -> bytes:
    details = Details(results)
    blocks = [*answer, *(block for section in sections for block in section.blocks)]
    scripts = [read_plotly(), "\n".join(
        ['"use strict";', *((HERE / name).read_text(encoding="utf-8") for name in SCRIPTS)])]
    hashes = " ".join(f"'sha256-{base64.b64encode(hashlib.sha256(one.encode()).digest()).decode()}'"
                      for one in scripts)
    return (HERE / "page.html").read_text(encoding="utf-8").format(
        title=_text(title), introduction=_paragraph(introduction), hashes=hashes,
        style=(HERE / "page.css").read_text(encoding="utf-8"),
        answer="\n".join(_block(block, details) for block in answer),
        body="\n".join(_body(sections, details)), data=_data(blocks, details),
        plotly=scripts[0], script=scripts[1]).encode()
