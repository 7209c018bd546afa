# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Damaged results make a page or are refused by name, and never end in a traceback."""

import importlib
import os
import random
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.host_only

SAMPLES = sorted((Path(__file__).parents[1] / "samples" / "results").iterdir())
SEED = int(os.environ.get("LINKMMU_TEST_SEED", 0))
RUNS = int(os.environ.get("LINKMMU_TEST_RUNS", 40))
VALUE = re.compile(rb'(?<=: )("[^"]*"|[\w.-]+|\[[^][]*\]|\{[^{}]*\})|(?<=,)[\w.-]*(?=,)')
ODD_VALUES = [b"0", b"-1", b"0.5", b"1e23", b"1e-23", b"1e999", b"9" * 23, b"null", b"true", b'""',
              b'"x"', b'"\\ud800"', b"[]", b"[[]]", b"[{}]", b"[0]", b"{}", b'{"a": 1}', b"NaN"]


def mutate(text, dice):
    """Mostly whole values, since other damage seldom gets past the parser."""
    kind, at = dice.randrange(8), dice.randrange(len(text))
    if kind == 0:
        return text[:at] + dice.randbytes(1) + text[at + dice.randrange(20):]
    if kind == 1:
        lines = text.splitlines(keepends=True)
        return b"".join(lines[:1] + dice.choices(lines, k=dice.randrange(4)))
    value = VALUE.search(text, at) or VALUE.search(text)
    return text[:value.start()] + dice.choice(ODD_VALUES) + text[value.end():] if value else text


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_damaged_file_is_drawn_or_refused(project, tmp_path, monkeypatch, sample):
    monkeypatch.syspath_prepend(project / "userspace")
    monkeypatch.setenv("LINKMMU_PLOTLY", os.devnull)
    main, errors = map(importlib.import_module, ("report.main", "report.errors"))
    path, drawn = tmp_path / "mutant", 0
    for seed in range(SEED, SEED + RUNS):
        dice, text = random.Random(seed), sample.read_bytes()
        for _ in range(dice.randint(1, 4)):
            text = mutate(text, dice)
        path.write_bytes(text)
        try:
            drawn += main._page("", [str(path)]).startswith(b"<!DOCTYPE html>")
        except errors.BadInput as refusal:
            assert str(path) in str(refusal), f"LINKMMU_TEST_SEED={seed}"
        except Exception as error:
            raise AssertionError(f"LINKMMU_TEST_SEED={seed}: {error!r}") from error
    assert 0 < drawn < RUNS or "LINKMMU_TEST_RUNS" in os.environ
