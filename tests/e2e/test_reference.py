# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The manual's generated pages are fresh, and describe exactly what the command prints.

What it prints is taken from tests/frozen/, which test_frozen.py holds against real runs.
"""

import re
import runpy

import pytest

from conftest import PROJECT

pytestmark = pytest.mark.host_only

GENERATOR = runpy.run_path(PROJECT / "Documentation" / "generate.py")
FROZEN = "".join(path.read_text() for path in PROJECT.glob("tests/frozen/*.txt"))
KEYS = re.findall(r"(?m)^key (\S+)$", FROZEN)


def pattern(name):
    any_key = "|".join(map(re.escape, KEYS))
    return re.escape(name).replace("KIND", r"\w+").replace("KEY", f"(KEY|{any_key})")


def explain(objects, owner, path):
    """The fields, each with its object, that lead to this path. Empty if it is undocumented."""
    used = set()
    for field in objects[owner].fields:
        if not field.names:
            used |= explain(objects, field.inner, path)
        for name in field.names:
            if not field.inner:
                used |= {(owner, name)} if re.fullmatch(pattern(name), path) else set()
            elif rest := re.fullmatch(pattern(name) + r"\.(.+)", path):
                inner = explain(objects, field.inner, rest[1])
                used |= {(owner, name), *inner} if inner else set()
    return used


def printed():
    """A recorded trace is left out: its columns are those that replay reads."""
    for output, path, kind in re.findall(r"(?m)^(\w+) field \.(\S+): (.*)$", FROZEN):
        yield output, path.replace("[]", "") + ".KEY" * (kind == "by key")
    for output, name in re.findall(r"(?m)^(sweep|replay) column (\S+)$", FROZEN):
        yield f"{output}_csv", name


def test_the_generated_pages_are_fresh():
    stale = [path.name for path, text in GENERATOR["pages"]().items() if path.read_text() != text]
    assert stale == [], "run 'make reference'"


def test_the_documented_fields_are_those_that_are_printed():
    objects = GENERATOR["read_objects"]()
    explained = {pair: explain(objects, *pair) for pair in set(printed())}
    assert sorted(pair for pair, fields in explained.items() if not fields) == []

    documented = {(owner, name) for owner, one in objects.items() for field in one.fields
                  for name in field.names}
    assert sorted(documented - set().union(*explained.values())) == [], \
        "if these are printed, add such a run to tests/frozen/describe.py and run 'make pin-abi'"


def test_each_column_of_a_sweep_holds_a_field_of_a_run(linkmmu):
    objects = GENERATOR["read_objects"]()
    fields = linkmmu("sweep", "--columns").stdout.split()[1::2]
    assert fields and [field for field in fields if not explain(objects, "run", field)] == []


def test_no_field_in_the_source_is_undocumented():
    """This finds one that only a rare run prints."""
    words = {word for one in GENERATOR["read_objects"]().values() for field in one.fields
             for name in field.names for word in name.split(".")}
    source = "".join(path.read_text() for path in PROJECT.glob("userspace/cli/**/*.c"))
    written = set(re.findall(r'json_with\(\w+(?:\(\))?,\s+"(\w+)"', source))
    assert len(written) > 100 and sorted(written - words) == []


def test_the_enums_have_the_numbers_that_the_compiler_gives():
    page = (PROJECT / "Documentation" / "generated" / "enums.rst").read_text()
    shown = {name: number for number, name in re.findall(r"(?m)^(\d+) +``(\w+)``", page)}
    compiled = dict(re.findall(r"(?m)^constant (\w+): (\d+)$", FROZEN))
    names = (PROJECT / "kmod" / "core" / "names.h").read_text()
    assert set(re.findall(r"NAME\((LINKMMU_\w+)", names)) < set(shown)
    assert shown == {name: compiled[name] for name in shown}
