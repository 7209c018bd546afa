# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The page table and the caches in debugfs."""

import os
from pathlib import Path

import pytest

from live import PAGE, as_nobody, debugfs

pytest_plugins = "live"
pytestmark = pytest.mark.guest_only

SIZES = {"4K": 1 << 12, "2M": 1 << 21, "1G": 1 << 30}


def test_the_page_table_shows_runs_of_leaves(open_client):
    client = open_client()
    client.map(0x1000, 0x3000, spa=0x8000, size=4096, rights=1, source=1023)
    client.map(0x4000, 0x1000, spa=0xB000, size=4096, rights=6)
    client.map(PAGE, 2 * PAGE, spa=0)
    client.map((1 << 57) - (1 << 30), 1 << 30, spa=1 << 56, size=1 << 30)
    assert [" ".join(row.values()) for row in debugfs(client, "page_table")] == [
        "0x000000000001000 4K 0x000000000008000 r-- 1023 3",
        "0x000000000004000 4K 0x00000000000b000 -wa any 1",
        "0x000000000200000 2M 0x000000000000000 rwa any 2",
        "0x1ffffffc0000000 1G 0x100000000000000 rwa any 1",
    ]


def test_a_long_table_comes_in_small_reads_and_whole(open_client):
    client = open_client()
    client.map(0, 1 << 29, size=4096)
    with open(f"/sys/kernel/debug/linkmmu/{client.id}/page_table", "rb", buffering=0) as file:
        assert max(map(len, iter(lambda: file.read(1 << 20), b""))) <= 4096
    rows = debugfs(client, "page_table")
    assert sum(SIZES[row["size"]] * int(row["pages"]) for row in rows) == \
        client.counters()["mapped_bytes"]
    assert [int(row["npa"], 16) for row in rows] == [*range(0, 1 << 29, PAGE)]


def test_the_caches_show_what_is_held_awaited_and_stale(client):
    client.write(3 * PAGE, station=2)
    client.write(4 * PAGE, station=2)
    client.unmap(3 * PAGE, invalidate=False)
    assert [" ".join(row.values()) for row in debugfs(client, "tlbs")] == [
        "l1.2 held 0 0x000000000600000 2M 0x000010000600000 rwa any yes 1280000",
        "l1.2 awaited - 0x000000000800000 2M 0x000010000800000 rwa any no 1750000",
        "l2 held 3 0x000000000600000 2M 0x000010000600000 rwa any yes 1280000",
        "l2 awaited - 0x000000000800000 2M 0x000010000800000 rwa any no 1750000",
        "pwc0 held 0 0x000000000000000 256T - - - no 470000",
        "pwc1 held 0 0x000000000000000 512G - - - no 740000",
        "pwc2 held 0 0x000000000000000 1G - - - no 1010000",
    ]


def test_a_large_and_sparse_cache_is_read_to_its_end(ynl, client):
    ynl.set({"id": client.id, "config": {"l2-entries": 1 << 16, "l2-index": "hash"}})
    for page in range(64):
        client.write(page * PAGE)
    rows = debugfs(client, "tlbs")
    counters = client.counters()
    assert sum(row["cache"] == "l2" for row in rows) == counters["walk"] == 64
    assert sum(row["cache"] == "l1.0" for row in rows) == 64 - counters["l1_evictions"]


def test_the_files_are_roots_and_go_with_their_link_mmu(client):
    directory = Path(f"/sys/kernel/debug/linkmmu/{client.id}")
    assert {path.name: path.stat().st_mode & 0o777 for path in directory.iterdir()} == \
        {"info": 0o400, "page_table": 0o400, "tlbs": 0o400}
    with as_nobody(), pytest.raises(PermissionError):
        debugfs(client, "tlbs")
    with open(directory / "tlbs") as file:
        client.close()
        assert not directory.exists()
        with pytest.raises(OSError):
            os.read(file.fileno(), 100)
