# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Ring buffers and the bounce through the host: their footprints, their times and their data."""

import pytest

from conftest import names

KIB = 1 << 10
MIB = 1 << 20
ROUND_TRIP_NS = 2430


def sets(settings):
    return [f"--set={pair}" for pair in settings.split()]


@pytest.mark.heavy
@pytest.mark.parametrize("mode", ["ring", "host"])
def test_staged_data_arrives_as_on_the_local_backend(linkmmu, mode):
    args = ("run", "allreduce", "--preset", "ib-ndr", "--gpus", 3, "--size", 300001, "--verify",
            *sets(f"staging={mode} staging.size=30000 staging.slots=3 page_size=4K"))
    run = linkmmu.json(*args)
    assert run["verified"] is True
    assert {**run, "backend": "local"} == linkmmu.json(*args, backend="local")


@pytest.mark.host_only
@pytest.mark.parametrize("layout", ["shared", "per-source"])
@pytest.mark.parametrize("workload", [
    "alltoall", "allreduce --algo tree", "allreduce --algo direct", "allgather", "reducescatter",
    "broadcast", "sendrecv",
])
def test_every_collective_sends_and_delivers_the_same(linkmmu, workload, layout):
    args = ("run", *workload.split(), "--gpus", 5, "--size", 100003, "--verify",
            *sets(f"staging.size=1000 staging.slots=1 layout={layout}"))
    direct = linkmmu.json(*args)
    for mode in ("ring", "host"):
        staged = linkmmu.json(*args, *sets(f"staging={mode}"))
        for field in ("bytes_sent", "bytes_translated", "bytes_verified"):
            assert staged[field] == direct[field]


@pytest.mark.host_only
@pytest.mark.parametrize("mode", ["ring", "host"])
def test_the_phases_of_a_model_share_their_rings(linkmmu, mode):
    args = ("run", "moe", "--model", "tests/samples/moe_config.json", "--gpus", 4, "--tokens", 16,
            "--verify", *sets("node_gpus=1 staging.size=8K staging.slots=2"))
    direct, staged = linkmmu.json(*args), linkmmu.json(*args, *sets(f"staging={mode}"))
    for field in ("bytes_sent", "bytes_verified"):
        assert staged[field] == direct[field] > 0
    assert staged["first"]["outcomes"]["walk"] == 4 * 3
    assert staged["steady"]["outcomes"]["walk"] == 0


@pytest.mark.host_only
@pytest.mark.parametrize("size", [16 * MIB, 64 * MIB])
def test_the_footprint_is_the_rings_whatever_the_size(linkmmu, size):
    def pages(mode):
        return linkmmu.alltoall(4, size, f"node_gpus=1 staging={mode}")["outcomes"]["walk"]

    assert pages("direct") == 4 * 3 * (size // 4) // (2 * MIB)
    assert pages("ring") == pages("host") == 4 * 3 * 2


@pytest.mark.host_only
def test_each_connection_has_pages_of_its_own(linkmmu):
    assert linkmmu.alltoall(4, "64K", "node_gpus=1")["outcomes"]["walk"] == 4
    assert linkmmu.alltoall(4, "64K", "node_gpus=1 staging=ring")["outcomes"]["walk"] == 4 * 3
    ring = linkmmu.json("run", "allgather", "--gpus", 4, "--size", "1M",
                        *sets("node_gpus=1 staging=ring"))
    assert ring["channels"] > 1 and ring["outcomes"]["walk"] == 4 * ring["channels"]


@pytest.mark.host_only
def test_a_sender_waits_for_a_free_slot(linkmmu):
    run = linkmmu.alltoall(2, 2 * 10 * 1024, "staging=ring staging.size=1K staging.slots=1")
    assert run["ideal_time_ns"] == pytest.approx(10 * (ROUND_TRIP_NS + 10.24))


@pytest.mark.host_only
def test_a_ring_that_covers_the_round_trip_keeps_the_link_busy(linkmmu):
    direct, ring = (linkmmu.alltoall(2, "32M", f"staging={mode}") for mode in ("direct", "ring"))
    assert ring["ideal_time_ns"] == pytest.approx(direct["ideal_time_ns"], rel=0.001)


@pytest.mark.host_only
def test_the_bounce_adds_two_copies_and_overlaps_them(linkmmu):
    def ideal(size, settings):
        return linkmmu.alltoall(2, size, settings, "--preset", "ib-ndr")["ideal_time_ns"]

    def copy_ns(size):
        return 1000 + size / 55

    for share, slice_bytes in (64 * KIB, 64 * KIB), (32 * MIB, 512 * KIB):
        added = ideal(2 * share, "staging=host") - ideal(2 * share, "staging=direct")
        # The last response, of 1850 ns, comes back during the last copy.
        assert added == pytest.approx(2 * copy_ns(slice_bytes) - 1850, abs=1)
    slow = ideal(64 * MIB, "staging=host fabric.copy_bandwidth=10GB/s")
    assert 32 * MIB / slow == pytest.approx(10, rel=0.03)


@pytest.mark.host_only
@pytest.mark.parametrize("mode, words", [
    ("direct", "direct stores"), ("ring", "ring buffers"), ("host", "host memory"),
])
def test_the_output_says_which_mode_ran(linkmmu, mode, words):
    args = ("run", "alltoall", "--gpus", 2, "--size", "8K", *sets(f"staging={mode}"))
    assert names(linkmmu(*args).stdout, words)
    assert linkmmu.json(*args)["config"]["staging"] == mode


@pytest.mark.host_only
@pytest.mark.parametrize("args, causes", [
    ("alltoall --size 1T --set staging=ring --set staging.size=4K", ["2,097,152", "slices"]),
    ("alltoall --size 1M --set staging=rnig", ["rnig", "direct", "ring", "host"]),
    ("alltoall --size 1M --set staging.slots=0", ["staging.slots", 0, "range"]),
    ("allreduce --algo switch --size 1M --set staging=host", ["switch", "rings"]),
])
def test_what_cannot_be_staged_is_refused(linkmmu, args, causes):
    assert names(linkmmu.refuses("run", *args.split(), "--gpus", 4), *causes)
