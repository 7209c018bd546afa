# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Random stores, reads and atomics."""

import csv
import math
from collections import Counter

import pytest

from conftest import names

host_only = pytest.mark.host_only
OPS = ["write", "read", "atomic"]


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("preset, settings", [("paper", ""), ("h100", "fabric.ber=1e-5")])
def test_the_data_is_right_and_changes_no_time(run, op, preset, settings):
    args = "random", 5, "8G", f"random.op={op} random.count=60 node_gpus=1 {settings}"
    plain = run(*args, "--preset", preset, "--iters", 2)
    checked = run(*args, "--preset", preset, "--iters", 2, "--verify", "--workers", 3)
    assert checked["bytes_verified"] >= checked["bytes_sent"] / 2 == 5 * 60 * 64
    assert checked["time_ns"] == plain["time_ns"] and checked["outcomes"] == plain["outcomes"]
    assert plain["requests"] == 2 * 5 * 60 * (8 if op == "atomic" else 1)
    assert (plain["counters"]["link_replays"] > 0) == bool(settings)


@pytest.mark.parametrize("op", OPS)
def test_accesses_that_meet_in_few_places_verify(run, op):
    settings = f"random.op={op} random.count=100 random.zipf=1.2 random.pool=1 node_gpus=1"
    assert run("random", 4, "1K", settings, "--verify")["bytes_sent"] == 3 * 100 * 64


@host_only
def test_a_wide_range_defeats_the_tlbs(run):
    result = run("random", 8, "64G", "", "--verify")
    assert result["bytes_sent"] == result["bytes_verified"] == 8 * 4096 * 64
    assert result["outcomes"]["walk"] > 0.9 * result["requests"]
    assert result["algbw_gb_per_s"] == pytest.approx(4096 * 64 / result["time_ns"])


@host_only
def test_each_iteration_draws_anew(run):
    """A TLB that holds 64 of 180 GiB can serve no more than that share of even draws."""
    steady = run("random", 8, "180G", "", "--preset", "b200", "--warmup", 1)
    assert steady["outcomes"]["walk"] > (1 - 64 / 180) * steady["requests"]
    assert run("random", 8, "32M", "", "--warmup", 1)["outcomes"]["walk"] == 0


@host_only
def test_the_a100s_tlb_reaches_64_gib(run):
    """After 16 draws for each page, hardly one is still to be touched for the first time."""
    def walks(size):
        result = run("random", 2, size, "random.count=65536", "--preset", "a100", "--warmup", 8)
        return result["outcomes"]["walk"] / result["requests"], result["slowdown"]

    share, slowdown = walks("64G")
    assert share < 0.001 and slowdown < 1.05
    assert walks("128G")[0] > 0.4


@host_only
@pytest.mark.parametrize("preset", ["h100", "b200", "nvl72"])
def test_later_ones_are_assumed_to_reach_as_far(run, preset):
    result = run("random", 2, "1M", "random.count=1", "--preset", preset)
    assert result["config"]["page_size"] == "2M" and result["config"]["l2.entries"] >= 32768
    assert result["origins"]["l2.entries"] == "assumed"


@host_only
@pytest.mark.parametrize("size", [64, 64 * 100 + 63, "1M"])
def test_the_count_holds_in_a_range_with_fewer_places(run, size):
    assert run("random", 7, size, "random.count=500", "--verify")["requests_sent"] == 7 * 500


@host_only
def test_the_seed_chooses_the_places(run):
    def outcomes(seed):
        return run("random", 8, "4G", f"seed={seed}")["outcomes"]
    assert outcomes(1) == outcomes(1) != outcomes(2)


@host_only
@pytest.mark.parametrize("layout, size", [("shared", "1T"), ("per-source", "16G")])
def test_accesses_may_straddle_pages_of_the_host(run, layout, size):
    settings = f"random.access=5000 random.count=50 layout={layout}"
    assert run("random", 7, size, settings, "--verify")["bytes_verified"] == 7 * 50 * 5000


def traced(run, tmp_path, gpu, size, settings):
    path = tmp_path / f"{gpu}.csv"
    run("random", 4, size, f"node_gpus=1 {settings}", "--trace", path, "--trace-gpu", gpu)
    lines = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    return [row for row in csv.DictReader(lines) if row["op"] not in ("map", "reset")]


@host_only
def test_the_most_popular_places_have_zipfs_shares(run, tmp_path):
    rows = traced(run, tmp_path, 0, 64 * 1000, "random.zipf=1 random.count=20000")
    top = Counter(row["npa"] for row in rows).most_common(3)
    harmonic = math.fsum(1 / rank for rank in range(1, 1001))
    assert [count / len(rows) for _, count in top] == \
        pytest.approx([1 / rank / harmonic for rank in (1, 2, 3)], rel=0.1)


@host_only
@pytest.mark.parametrize("op, name", zip(OPS, ["write", "read", "fetch-add"]))
def test_only_the_pool_is_accessed(run, tmp_path, op, name):
    settings = f"random.op={op} random.access=8 random.count=50 random.pool=2"
    assert Counter(row["op"] for row in traced(run, tmp_path, 2, "1G", settings)) == {name: 150}
    assert run("random", 4, "1G", settings)["requests_sent"] == 150


@host_only
def test_reads_from_a_pool_are_bound_by_the_links_out_of_it(run):
    settings = "random.op=read random.access=64K random.count=256 random.pool=7"
    result = run("random", 8, "1G", settings)
    assert 1 < result["ideal_time_ns"] / (7 * 256 * 65536 / 1600) < 1.1


@host_only
@pytest.mark.parametrize("op", ["write", "read"])
def test_one_place_is_served_by_one_link(run, op):
    settings = f"random.op={op} random.access=256 random.count=1000 random.pool=0 fabric.launch=0ns"
    result = run("random", 17, 256, settings, "--preset", "ualink-200g")
    assert 85 < result["bytes_sent"] / result["ideal_time_ns"] < 100


@host_only
@pytest.mark.parametrize("settings, causes", [
    ("random.pool=2-4", ["random.pool", 4, 3]),
    ("random.pool=3-1", ["random.pool"]),
    ("random.op=atomic random.access=12", ["random.access", 12]),
    ("random.op=read staging=ring", ["staging", "random.op"]),
])
def test_refusals(linkmmu, settings, causes):
    sets = [f"--set={pair}" for pair in settings.split()]
    assert names(linkmmu.refuses("run", "random", "--gpus", 4, "--size", "1M", *sets), *causes)
