# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Pages of every size, and ranges too large to be mapped page by page."""

import csv
import re
import resource
from pathlib import Path

import pytest

from conftest import names

KIB, MIB, GIB, TIB = (1 << shift for shift in (10, 20, 30, 40))


def small_host():
    resource.setrlimit(resource.RLIMIT_AS, (256 * MIB,) * 2)


@pytest.mark.parametrize("page, reads", [(8 * KIB, 5), (64 * KIB, 5), (MIB, 5), (4 * MIB, 4),
                                         (512 * MIB, 4)])
def test_a_run_of_leaves_is_walked_once(run, page, reads):
    result = run("sendrecv", 2, 8 * MIB, f"node_gpus=1 page_size={page} pwc.entries=0/0/0/0",
                 "--verify")
    walks = 2 * max(8 * MIB // page, 1)
    assert result["verified"]
    assert result["outcomes"]["walk"] == walks
    assert result["counters"]["walk_reads"] == walks * reads


@pytest.mark.parametrize("size", ["2K", "48K", "2G"])
def test_other_sizes_are_refused(linkmmu, size):
    message = linkmmu.refuses("run", "alltoall", "--gpus", 8, "--size", "1M",
                              "--set", f"page_size={size}")
    assert names(message, "page_size", size, "power of two")


@pytest.mark.heavy
def test_the_reach_of_a_tlb_grows_with_the_page(linkmmu):
    """The L2's 512 entries reach all of a GiB from pages of 2 MiB on."""
    rows = csv.DictReader(linkmmu("sweep", "random", "--gpus", 2, "--size", "1G", "--warmup", 3,
                                  "--set", "node_gpus=1", "--set", "page_size=256K..8M",
                                  "--set", "l1.entries=0", "--set", "fabric.tags=1",
                                  "--csv").stdout.splitlines())
    missed = [int(row["walk"]) / int(row["requests"]) for row in rows]
    assert missed == pytest.approx([7 / 8, 3 / 4, 1 / 2, 0, 0, 0], abs=0.06)


def test_sizes_mix_in_a_replay_and_the_prefetcher_steps_by_each(linkmmu):
    trace = """time_ns,op,npa,bytes,page_size
        0,map,0,128K,64K
        0,map,0x20000,16K,8K
        0,map,0x20000000,1G,512M
        0,write,0xf000,,
        5000,write,0x1f000,,
        10000,write,0x21000,,
        15000,write,0x3e800000,,
        20000,write,0x5dc00000,,
        25000,invalidate,0x1000,1,
        30000,write,0xf000,,
        35000,write,0x20000000,,
    """
    rows = csv.DictReader(linkmmu("replay", "-", "--set", "prefetcher=next-page",
                                  input=trace).stdout.splitlines())
    assert [row["outcome"] for row in rows if row["op"] == "write"] == [
        "walk", "l2_hit", "l2_hit", "walk", "l2_hit", "walk", "l1_hit"]


def test_a_replay_cannot_unmap_part_of_a_run(linkmmu):
    result = linkmmu("replay", "-", status=2,
                     input="op,npa,bytes,page_size\nmap,0,64K,64K\nunmap,0x1000,4K,\n")
    assert names(result.stderr, "line 3", "part of a mapped page")


@pytest.mark.parametrize("layout, windows", [("shared", 1), ("per-source", 4)])
def test_terabytes_of_small_pages_cost_what_is_touched(run, layout, windows):
    """Their tables would take 32 GiB for each window, and are counted all the same."""
    result = run("random", 8, 16 * TIB, f"page_size=4K layout={layout} random.count=64",
                 "--verify", "--workers", 1, preexec_fn=small_host)
    assert result["verified"]
    assert result["outcomes"]["walk"] == result["requests"] > 0
    assert result["counters"]["mapped_bytes"] == 8 * windows * 16 * TIB
    assert result["counters"]["table_pages"] == pytest.approx(
        8 * windows * 16 * TIB / (2 * MIB) * 512 / 511, rel=1e-6)


def test_a_trace_of_terabytes_is_short_and_replays(linkmmu, run, tmp_path):
    trace = tmp_path / "trace.csv"
    settings = "page_size=16K prefetcher=next-page random.count=64"
    recorded = run("random", 8, 3 * TIB + 5 * MIB, settings, "--trace", trace)["trace"]
    replayed = linkmmu.json("replay", trace, "--set", "prefetcher=next-page")
    assert trace.read_text().count("\n") < 1000
    assert replayed["outcomes"] == recorded["outcomes"]
    assert replayed["counters"] == recorded["counters"]


@pytest.mark.guest_only
def test_the_tracepoints_give_the_size_of_a_run(run):
    tracing = Path("/sys/kernel/tracing/instances/pages")
    tracing.mkdir()
    try:
        for event in "map", "walk":
            (tracing / f"events/linkmmu/linkmmu_{event}/enable").write_text("1")
        run("sendrecv", 2, "1M", "node_gpus=1 page_size=512M")
        events = re.findall(r"linkmmu_(\w+): .*page_size=(\d+)", (tracing / "trace").read_text())
    finally:
        tracing.rmdir()
    assert sorted(events) == 2 * [("map", str(512 * MIB))] + 2 * [("walk", str(512 * MIB))]


def two_jobs(tmp_path, words, *sizes):
    """On the same two GPUs, one after the other."""
    path = tmp_path / "jobs.ini"
    path.write_text(f"[first]\nrun = {words}\ngpus = 0-1\npage_size = {sizes[0]}\n"
                    f"[second]\nrun = {words}\ngpus = 0-1\npage_size = {sizes[1]}\nafter = first\n")
    return ["--scenario", path, "--set", "node_gpus=1"]


@pytest.mark.parametrize("options", [
    "--verify", "--set fabric.route=address --verify", "--set layout=per-source",
    "--set fabric.route=address --warm pretranslate --compute 20us", "--warm prefetch"])
def test_each_job_fares_as_in_a_run_with_its_page_size(linkmmu, tmp_path, options):
    words, sizes = "sendrecv --size 600K", ["8K", "512M"]
    options = [*options.split(), "--set", "pwc.entries=0/0/0/0", "--set", "fabric.merge=false"]
    jobs = linkmmu.json("run", *two_jobs(tmp_path, words, *sizes), *options)["jobs"]
    for job, size in zip(jobs, sizes, strict=True):
        plain = linkmmu.json("run", *words.split(), "--gpus", 2, "--set", "node_gpus=1",
                             "--set", f"page_size={size}", *options)
        assert job["outcomes"]["walk"] == plain["outcomes"]["walk"]
        assert job["time_ns"] == pytest.approx(plain["time_ns"], rel=0.001)
        assert job["ideal_time_ns"] == pytest.approx(plain["ideal_time_ns"], rel=0.001)


@pytest.mark.heavy
def test_sizing_counts_the_pages_of_each_job(linkmmu, tmp_path):
    cases = linkmmu.json("size", *two_jobs(tmp_path, "sendrecv --size 64K", "8K", "16M"))
    assert {case["pages_touched"]["gpu"] for case in cases["sizing"]["cases"]} == {8 + 1}
