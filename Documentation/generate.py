#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Writes the manual's pages in Documentation/generated/, from the command and from the source.

A field of the command's output is described above the code that prints it, in a comment like this:

    Fields of NAME: What the object is.
    @one, two, three.{a,b}: What these fields mean. Braces multiply, as in the shell.
    @four -> OTHER: This one holds an object with the fields of OTHER, or a list of them.
    @...OTHER

The last line adds the fields of OTHER to this object. A name in capitals stands for any name.
"""

import json
import re
import subprocess
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
HEAD = (".. SPDX-License-Identifier: GPL-2.0-only OR MIT\n"
        ".. Do not edit: 'make reference' writes this page.")
# The objects that are whole outputs, in the order of the page.
OUTPUTS = ("run", "sweep_csv", "replay", "replay_csv", "timeline", "topology", "keys", "presets",
           "list", "stats", "monitor")
# The enums of the tracepoints, by the fields that hold them.
ENUMS = {"outcome": "outcome", "op": "op", "status": "status", "cause": "cause",
         "kind": "violation_kind", "rights": "rights", "flags": "map_flags"}


class Field(NamedTuple):
    """One that has no names lends its object the fields of the inner one."""
    names: list[str]
    inner: str | None
    meaning: str


class Object(NamedTuple):
    meaning: str
    fields: list[Field]


def linkmmu(*words: str) -> str:
    return subprocess.check_output([PROJECT / "build" / "linkmmu", *words], text=True)


def comments(path: Path) -> Iterator[list[str]]:
    """Each comment of several lines, as its opening text and then its @entries."""
    for comment in re.findall(r"(?ms)^/\*\*?\n(.*?)^ \*/", path.read_text()):
        text = re.sub(r"(?m)^ \* *", "", comment)
        yield [" ".join(entry.split()) for entry in re.split(r"(?m)^@", text)]


def expand(name: str) -> list[str]:
    if not (braces := re.fullmatch(r"(.*?)\{(.*?)\}(.*)", name)):
        return [name]
    return [braces[1] + word + rest for word in braces[2].split(",") for rest in expand(braces[3])]


def read_field(entry: str) -> Field:
    if entry.startswith("..."):
        return Field([], entry.removeprefix("..."), "")
    head, meaning = entry.split(": ", 1)
    names, _, inner = head.partition(" -> ")
    return Field([name for word in names.split(", ") for name in expand(word)], inner or None,
                 meaning)


def sweep_columns() -> Object:
    """A column means what its field means."""
    fields = dict(map(str.split, linkmmu("sweep", "--columns").splitlines()))
    return Object(
        "The columns of sweep --csv, each of which holds a field of the run. A cell is empty if "
        "the run has no such field. The items of a list, such as a scenario's jobs, are separated "
        "by spaces, and a space in a name becomes an underscore. routing holds the file's path if "
        "there is one.",
        [Field([column for column, field in fields.items() if column == field], None,
               "The fields with the same names."),
         *(Field([column], None, f"``{field}``") for column, field in fields.items()
           if field not in (column, f"config.{column}")),
         Field(["KEY"], None, "A column for each key, with a value that --set accepts.")])


def read_objects() -> dict[str, Object]:
    return {"sweep_csv": sweep_columns()} | {
        head[1]: Object(head[2], [read_field(entry) for entry in entries])
        for path in sorted(PROJECT.glob("userspace/cli/**/*.c"))
        for opening, *entries in comments(path)
        if (head := re.fullmatch(r"Fields of (\w+): (.*)", opening))}


def title(text: str) -> str:
    return f"{'=' * len(text)}\n{section(text)}"


def section(text: str) -> str:
    return f"{text}\n{'=' * len(text)}"


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(text, 100, initial_indent=bullet, subsequent_indent=" " * len(bullet),
                         break_on_hyphens=False, break_long_words=False)


def table(rows: list[list[str]]) -> str:
    """The first row is the header. The last column is wrapped."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]) - 1)]
    room = max(100 - sum(widths) - len(widths), 40)
    rule = " ".join("=" * width for width in [*widths, room])
    lines = []
    for *cells, last in rows:
        start = "".join(cell.ljust(width + 1) for cell, width in zip(cells, widths))
        lines.append(start + f"\n{' ' * len(start)}".join(
            textwrap.wrap(last, room, break_on_hyphens=False)))
    return "\n".join([rule, lines[0], rule, *lines[1:], rule])


def commands_page() -> Iterator[str]:
    yield title("Commands")
    yield "This is what ``--help`` prints. Options cannot be abbreviated."
    names = re.findall(r"(?m)^  (\w+)  ", linkmmu("--help"))
    for words in [[], *([name] for name in names if name != "help")]:
        yield section(" ".join(["linkmmu", *words]))
        yield ".. code-block:: text"
        yield textwrap.indent(linkmmu(*words, "--help").rstrip(), "    ")


def preset_row(preset: dict[str, Any]) -> list[str]:
    value = {key["key"]: key["value"] for key in preset["keys"]}
    return [f"``{preset['name']}``", f"{value['stations']} x {value['fabric.bandwidth']}",
            f"{value['fabric.request']} + {value['fabric.overhead']}", value["runtime"],
            preset["summary"]]


def keys_page() -> Iterator[str]:
    yield title("Keys and presets")
    yield paragraph("``linkmmu keys`` prints the values in effect, and ``linkmmu presets`` the "
                    "source of each. :ref:`settings` says how to write a value.")
    yield section("Presets")
    yield "A request is its data and its overhead, in bytes. Rates are for each direction."
    presets = json.loads(linkmmu("presets", "--json"))["presets"]
    yield table([["Preset", "Links of a GPU", "Request", "Runtime", "System"],
                 *map(preset_row, presets)])
    yield section("Keys")
    yield "The defaults and their origins are those of the preset ``paper``."
    rows = [["Key", "Default", "Origin", "Meaning and range"]]
    for line, key in zip(linkmmu("keys").splitlines()[1:],
                         json.loads(linkmmu("keys", "--json"))["keys"], strict=True):
        span = f" ({key['least']} to {key['most']})" if "most" in key else ""
        rows.append([f"``{key['key']}``", line.split()[1], key["origin"], key["meaning"] + span])
    yield table(rows)


def all_fields(objects: dict[str, Object], name: str) -> Iterator[Field]:
    for field in objects[name].fields:
        if field.names:
            yield field
        elif field.inner:
            yield from all_fields(objects, field.inner)


def field_line(field: Field) -> str:
    names = ", ".join(f"``{name}``" for name in field.names)
    link = f" See :ref:`{field.inner} <fields-{field.inner}>`." if field.inner else ""
    return paragraph(f"{names}: {field.meaning}{link}", "- ")


def fields_page() -> Iterator[str]:
    yield title("Fields of the JSON and the CSV")
    yield paragraph("``--json`` prints one object on each line. Sizes are in bytes, and times are "
                    "exact to the picosecond up to 1000 s. A field that does not apply is absent. "
                    "``a.b`` is the field ``b`` of the object ``a``, or of each object in the list "
                    "``a``. ``KEY`` is any key, and ``KIND`` any kind of collective. "
                    "Read fields and columns by name, since later versions may add some. "
                    "``format_version`` rises only if a field goes or changes its meaning.")
    yield paragraph("The outputs are " + ", ".join(
        f":ref:`{name} <fields-{name}>`" for name in OUTPUTS) + ". The others are parts of them.")
    objects, order = read_objects(), list(OUTPUTS)
    for name in order:
        yield f".. _fields-{name}:"
        yield section(name)
        yield paragraph(objects[name].meaning)
        yield "\n".join(map(field_line, all_fields(objects, name)))
        for field in all_fields(objects, name):
            if field.inner and field.inner not in order:
                order.append(field.inner)


def enums_page() -> Iterator[str]:
    header = PROJECT / "uapi" / "linux" / "linkmmu.h"
    meanings = dict(entry.split(": ", 1) for _, *entries in comments(header) for entry in entries)
    yield title("Numbers in the tracepoints")
    yield paragraph("bpftrace sees these fields as numbers, as in ``/args->outcome == 4/``. "
                    "``rights`` and ``flags`` are sums of bits.")
    for field, enum in ENUMS.items():
        body, = re.findall(rf"(?ms)^enum linkmmu_{enum} {{(.*?)^}}", header.read_text())
        yield section(field)
        yield table([["Number", "Constant", "Meaning"]] + [
            [str(int(number, 0) << int(shift or 0)), f"``{name}``",
             re.sub(r"%(\w+)", r"``\1``", meanings[name])]
            for name, number, shift in re.findall(r"(\w+) = (\w+)(?: << (\d+))?,", body)])


def pages() -> dict[Path, str]:
    writers = {"commands": commands_page, "keys": keys_page, "fields": fields_page,
               "enums": enums_page}
    return {PROJECT / "Documentation" / "generated" / f"{name}.rst":
            "\n\n".join([HEAD, *write()]) + "\n" for name, write in writers.items()}


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content)
