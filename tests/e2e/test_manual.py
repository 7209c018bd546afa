# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the manual and the README name exists, and what must be in them is."""

import fnmatch
import re

import pytest

from conftest import PROJECT
from manual import MANUAL, PAGES, listings

pytestmark = pytest.mark.host_only

PARTS = ("Documentation", "kmod", "scripts", "tests", "uapi", "userspace", ".ci")
PATH = re.compile(rf"(?<![\w/.-])(?:{'|'.join(map(re.escape, PARTS))})/[\w./*\[\]-]*[\w/*\]]")
# A source that is named by the end of its path.
SOURCE = re.compile(r"``([\w/]+\.(?:c|h|py|bats|bt|mk))``")


@pytest.fixture(scope="module")
def texts():
    return {"README.md": (PROJECT / "README.md").read_text(),
            **{page: (MANUAL / page).read_text() for page in PAGES}}


@pytest.fixture(scope="module")
def paths():
    return [str(path.relative_to(PROJECT))
            for part in PARTS for path in (PROJECT / part).rglob("*")]


def test_every_path_that_a_page_names_exists(texts, paths):
    paths = [*paths, *(path for page in PAGES for path in listings(page))]
    named = {(page, path.rstrip("/").replace("NAME", "*"))
             for page, text in texts.items() for path in PATH.findall(text)}
    named |= {(page, "*/" + path) for page, text in texts.items() for path in SOURCE.findall(text)
              if not PATH.match(path)}
    assert len(named) > 100
    assert sorted(pair for pair in named if not fnmatch.filter(paths, pair[1])) == []


def test_every_page_that_the_source_names_exists(paths):
    named = {(path, page) for path in paths if (PROJECT / path).is_file() for page in re.findall(
        r"(?<!kernel's )Documentation/([\w/-]+\.rst)", (PROJECT / path).read_text("latin-1"))}
    assert named and sorted(pair for pair in named if pair[1] not in PAGES) == []


def test_every_make_target_that_a_page_names_exists(texts, paths):
    rules = [(PROJECT / path).read_text() for path in ["Makefile", *fnmatch.filter(paths, "*.mk")]]
    targets = re.findall(r"^([a-z-]+):", "".join(rules), re.MULTILINE)
    named = {(page, target) for page, text in texts.items() for target in re.findall(
        r"(?:`|\$ |sudo |^|^    )make ([a-z][a-z-]*)(?=`|$| +[A-Z#&])", text, re.MULTILINE)}
    assert named and sorted(pair for pair in named if pair[1] not in targets) == []


def test_the_readme_leads_to_every_page(texts):
    assert [page for page in PAGES if "/" not in page
            and f"(Documentation/{page})" not in texts["README.md"]] == []


def test_every_public_header_has_its_page(texts, paths):
    headers = fnmatch.filter(paths, "uapi/*.h") + fnmatch.filter(paths, "userspace/include/*.h")
    included = re.findall(r"^\.\. kernel-doc:: (\S+)$", "".join(texts.values()), re.MULTILINE)
    assert headers and set(headers) <= set(included)
