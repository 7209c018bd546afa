# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The example programs, which use the device where there is one."""

import re
import subprocess

import pytest

from conftest import names


@pytest.fixture
def example(project, linkmmu):
    def lines_of(name):
        output = subprocess.check_output(project / "build" / "examples" / name, encoding="utf-8")
        backend, *lines = output.splitlines()
        assert backend == "backend: kernel" or backend == f"backend: {linkmmu.backend}"
        return lines

    return lines_of


def test_remote_store(example):
    place, cold, warm, memory, revoked, count = example("remote_store")
    assert names(place, "VA 0x400000000000", "GPU 0", "NPA 0x0", "GPU 1")
    assert names(cold, "okay", "walk", "1280 ns") and names(warm, "okay", "l1_hit", "50 ns")
    assert names(memory, '"warm"')
    assert names(revoked, "nothing", "VA 0x400000000000")
    assert names(count, "0 violations")


def test_missed_shootdown(example):
    _, lost_store, memory, mistake, consequence, count = example("missed_shootdown")
    assert names(lost_store, "target_abort", "l1_hit", "50 ns")
    assert names(memory, '""')
    assert names(mistake, "missed_invalidate", "buffer 1", "GPU 1")
    assert names(consequence, "stale_use", "GPU 0", "buffer 2", "GPU 1", "NPA 0x0")
    assert names(count, "2 violations")


@pytest.mark.guest_only
def test_ranks_as_processes(project):
    lines = subprocess.check_output([project / "build/examples/ranks", "5"], text=True).splitlines()
    rows = sorted([int(number) for number in re.findall(r"(?<!L)\d+", line)] for line in lines)
    assert [row[:2] + row[3:] for row in rows] == [[gpu, 4 * 64, 0, 0] for gpu in range(5)]
    assert all(row[2] > 4 * 32 for row in rows), "the clock does not move, so nothing hits"
