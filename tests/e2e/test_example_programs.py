# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The example programs, which use the device where there is one."""

import subprocess

import pytest


@pytest.fixture
def example(project, linkmmu):
    def lines_of(name):
        output = subprocess.check_output(project / "build" / "examples" / name, encoding="utf-8")
        backend, *lines = output.splitlines()
        assert backend == "backend: kernel" or backend == f"backend: {linkmmu.backend}"
        return lines

    return lines_of


def test_remote_store(example):
    assert example("remote_store") == [
        "VA 0x400000000000 of GPU 0 is NPA 0x0 of GPU 1",
        'store "cold": okay, walk, 1280 ns',
        'store "warm": okay, l1_hit, 50 ns',
        'the owner reads "warm"',
        "revoked: GPU 0 maps nothing at VA 0x400000000000",
        "0 violations",
    ]


def test_missed_shootdown(example):
    _, lost_store, memory, mistake, consequence, count = example("missed_shootdown")
    assert lost_store == 'store "second": target_abort, l1_hit, 50 ns'
    assert memory == 'the owner reads ""'
    assert mistake.startswith("missed_invalidate: buffer 1 of GPU 1 was released")
    assert consequence.startswith("stale_use: GPU 0 accessed buffer 2 of GPU 1 at NPA 0x0")
    assert count == "2 violations"
