# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The manual's pages, and the examples in them."""

import re
import textwrap
from typing import NamedTuple

from conftest import PROJECT

MANUAL = PROJECT / "Documentation"
PAGES = sorted(str(path.relative_to(MANUAL)) for path in MANUAL.rglob("*.rst"))

# The line that opens a block, its options, and all that is indented beyond that line.
BLOCK = re.compile(r"^(?P<indent> *)(?:\.\. code-block:: (?P<language>\w+)|(?!\.\. )\S.*::|::)\n"
                   r"(?P<options>(?: +:.*\n)*)\n"
                   r"(?P<text>(?P<inner>(?P=indent) +).*\n(?:\n*(?P=inner).*\n)*)", re.MULTILINE)
# A command goes on after a backslash, and inside single quotes.
COMMAND = r"(?:\\\n|'[^']*'|[^\n])*"


class Example(NamedTuple):
    command: str
    shown: str = "...\n"

    def fits(self, printed):
        """A line of ... stands for any others. Blank lines and spaces at the ends do not count."""
        def lines(text):
            return [line.rstrip() + "\n" for line in text.splitlines() if line.strip()]

        pattern = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line)
                          for line in lines(self.shown))
        return re.fullmatch(pattern, "".join(lines(printed)))


def text_of(page, section=None):
    text = (MANUAL / page).read_text()
    if section:
        text, = re.findall(rf"(?ms)^{section}\n=+\n(.*?)(?:^[^\n]+\n=+\n|\Z)", text)
    return text


def blocks(page, section=None):
    for block in BLOCK.finditer(text_of(page, section)):
        yield block["language"], block["options"], textwrap.dedent(block["text"])


def listings(page):
    """The files that a page shows whole, by the paths in their captions."""
    return {caption[1]: text for _, options, text in blocks(page)
            if (caption := re.search(r":caption: (\S+/\S+)$", options))}


def examples(page, section=None):
    """A block is a script if it starts with #!, and shows output only if it has prompts."""
    found = []
    for language, _, text in blocks(page, section):
        if language not in (None, "sh", "console"):
            continue
        if text.startswith("#!"):
            found.append(Example(text))
        elif text.startswith(("$ ", "# ")):
            prompt = re.escape(text[:2])
            found += [Example(*pair) for pair in re.findall(
                rf"^{prompt}({COMMAND})\n((?:(?!{prompt}).*\n)*)", text, re.MULTILINE)]
        else:
            found += [Example(line) for line in re.findall(rf"({COMMAND})\n", text) if line]
    return found
