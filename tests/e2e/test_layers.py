# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Dependencies point one way: down the table of parts in Documentation/contributing.rst."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

pytestmark = pytest.mark.host_only

PROJECT = Path(__file__).resolve().parents[2]
PUBLIC_ROOTS = ["userspace/include", "kmod/include", "uapi"]
LIBRARY_ROOTS = ["kmod", "userspace/lib", "userspace/lib/shim"]
# Each host supplies its own to the code that is compiled twice.
SEAMS = {"host.h", "trace.h"}
# It gathers the state of the fabric's parts, which all work on it. It declares no code.
STATE = Path("userspace/fabric/engine.h")
NOT_CODE = re.compile(r'(?s)/\*.*?\*/|"(?:[^"\\\n]|\\.)*"')
DEFINITION = re.compile(r"(?m)^(static )?\w[^(\n=;]*\b(\w+)\([^;{]*\)\n\{")
PRINTS = re.compile(r"\b(std(out|err)|STD(OUT|ERR)_FILENO)\b"
                    r"|\b(v?printf|puts|putchar|perror|v?(warn|err)x?)\(")


@pytest.fixture(scope="module")
def parts():
    """From the top down."""
    page = (PROJECT / "Documentation" / "contributing.rst").read_text()
    rows = re.search(r"(?ms)^Place +Holds\n[= ]+$(.*?)^=", page)[1]
    return re.findall(r"(?m)^``(\S+/)``", rows)


def sources():
    """The examples are users' programs, and are built against the public headers alone."""
    paths = (path.relative_to(PROJECT) for top in ("userspace", "kmod", "uapi")
             for path in (PROJECT / top).rglob("*.[ch]"))
    return sorted(path for path in paths if not path.is_relative_to("userspace/examples"))


def rank(parts, path):
    holders = [part for part in parts if path.is_relative_to(part)]
    assert holders, f"{path} is in no part of the table"
    return parts.index(max(holders, key=len))


def roots_of(source):
    if source.is_relative_to("kmod"):
        return ["kmod"]
    return LIBRARY_ROOTS if source.is_relative_to("userspace/lib") else ["userspace"]


def includes(source):
    """The project's own headers that it names."""
    roots = [*roots_of(source), *PUBLIC_ROOTS]
    text = (PROJECT / source).read_text()
    for quote, name in re.findall(r'(?m)^#\s*include\s*(["<])([^">]+)', text):
        nearby = [source.parent] if quote == '"' else []
        found = [path for root in nearby + roots if (path := PROJECT / root / name).is_file()]
        if found:
            yield found[0].resolve().relative_to(PROJECT)
        else:
            assert quote == "<" or name in SEAMS, f"{source} includes {name}, which is nowhere"


def test_no_file_includes_a_header_of_a_part_above_it(parts):
    edges = [(source, header) for source in sources() for header in includes(source)]
    assert (Path("userspace/experiment/run.c"), Path("userspace/experiment/run.h")) in edges
    assert [f"{source} includes {header}" for source, header in edges
            if rank(parts, header) < rank(parts, source)] == []


def circles(edges):
    """Each is a set of header-and-source pairs that all reach each other."""
    uses = defaultdict(set)
    for source, header in edges:
        uses[source.with_suffix("")].add(header.with_suffix(""))

    def reached_from(start):
        reached, last = set(), {start}
        while last:
            reached |= last
            last = {used for pair in last for used in uses.get(pair, ())} - reached
        return reached

    reach = {pair: reached_from(pair) for pair in uses}
    found = {frozenset(other for other in reach[pair] if pair in reach.get(other, ()))
             for pair in reach}
    return [circle for circle in found if len(circle) > 1]


def test_a_circle_is_found_through_sources_and_headers():
    edges = [(Path(source), Path(header)) for source, header in
             [("a.c", "a.h"), ("a.c", "b.h"), ("b.h", "c.h"), ("c.c", "a.h"), ("d.c", "a.h")]]
    assert circles(edges) == [{Path("a"), Path("b"), Path("c")}]


def test_no_files_include_each_other_in_a_circle():
    assert circles((source, header) for source in sources() for header in includes(source)
                   if header != STATE) == []


def test_no_files_of_the_fabric_call_each_other_in_a_circle():
    """Their includes cannot tell, since each sees the others' headers through the state."""
    code = {source: NOT_CODE.sub("", (PROJECT / source).read_text()) for source in sources()
            if source.parent == STATE.parent}
    homes = {name: source for source, text in code.items()
             for is_static, name in DEFINITION.findall(text) if not is_static}
    edges = {(source, homes[name]) for source, text in code.items()
             for name in re.findall(r"\b(\w+)\(", text) if name in homes}
    assert (STATE.with_name("executor.c"), STATE.with_name("port.c")) in edges
    assert circles(edges) == []


def test_the_table_has_only_what_exists(parts):
    assert [part for part in parts if not (PROJECT / part).is_dir()] == []


def test_only_the_commands_print():
    def prints(source):
        return PRINTS.search(re.sub(r"(?s)/\*.*?\*/", "", (PROJECT / source).read_text()))

    printers = {source for source in sources() if prints(source)}
    commands = {source for source in printers if source.is_relative_to("userspace/cli")}
    assert commands and printers - commands == set()
