# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Scale-up domains joined by NICs. tests/fabric/cluster.c has the times of single packets."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from conftest import names
from pages import report_of

host_only = pytest.mark.host_only
MIB = 1 << 20
IB = "--preset", "h100-ib"
PAIRS = "domain_gpus=2 collective.channels=2"


def tiers_of(topology):
    return {tier["name"]: tier for tier in topology["tiers"]}


@host_only
def test_the_report_says_that_the_busiest_link_is_a_nics(linkmmu, tmp_path):
    run = linkmmu("run", "--scenario", "tests/samples/incast.ini", *IB, "--json").stdout
    assert json.loads(run)["busiest_link"]["nic"]
    text = report_of(linkmmu, tmp_path, input=run).text
    assert "into GPU 0, its NIC" in text


@host_only
@pytest.mark.parametrize("settings, spine_links, bisection", [
    ("", 512, 256 * 50), ("net.oversubscription=4", 128, 64 * 50),
])
def test_topology_counts_the_links(linkmmu, settings, spine_links, bisection):
    words = "topology", *IB, "--gpus", 512, "--set=net.layout=rack", *(
        f"--set={pair}" for pair in settings.split())
    topology = linkmmu.json(*words, backend=None)
    tiers = tiers_of(topology)
    assert {name: tier["links"] for name, tier in tiers.items()} == {
        "scale-up": 512 * 18, "leaf": 512, "spine": spine_links}
    assert tiers["leaf"]["switches"] == 512 / 32
    assert topology["bisection_gb_per_s"] == bisection
    assert names(linkmmu(*words, backend=None).stdout, f"{bisection} GB/s", "spine", "25 GB/s")


@host_only
@pytest.mark.parametrize("settings", ["", "net.oversubscription=4", "net.routing=ecmp"])
def test_no_all_to_all_beats_the_bisection(linkmmu, settings):
    result = linkmmu.alltoall(32, "32M", f"runtime=none net.layout=rack net.radix=16 {settings}",
                              *IB)
    crossing_bytes = 16 * 16 * MIB
    assert crossing_bytes / result["time_ns"] <= result["topology"]["bisection_gb_per_s"]
    assert max(tier["load_up"]["most"] for tier in result["topology"]["tiers"]) > 0.8


@pytest.mark.parametrize("workload, settings", [
    ("allreduce --algo ring", ""),
    ("allreduce --algo switch-tree", ""),
    ("allreduce --algo switch", "nic.path=root"),
    ("alltoall", ""),
    ("alltoall", "nic.path=host net.flow_control=pfc net.ecn=4K"),
    *(pytest.param(name, more, marks=host_only)
      for name in ("allreduce --algo tree", "allgather", "reducescatter", "broadcast", "sendrecv")
      for more in ("", "runtime=none", "ranks=5/0-2", "ranks=spread nic.page_size=4K")),
])
def test_the_data_crosses_the_nics(run, workload, settings):
    result = run(workload, 4, "64K", f"{PAIRS} {settings}", *IB, "--verify", "--workers", 2)
    kinds = result["link_mmus"]
    assert result["verified"] and kinds["nic"]["outcomes"]["walk"] > 0
    assert kinds["gpu"]["requests"] + kinds["nic"]["requests"] == result["requests"]


@pytest.mark.parametrize("gather", ["push", "pull"])
def test_experts_are_reached_by_both_networks(linkmmu, gather):
    result = linkmmu.json("run", "moe", "--model", "tests/samples/moe_config.json", "--gpus", 4,
                          "--tokens", 4, "--steps", 1, *IB, "--set=domain_gpus=2", "--verify",
                          f"--set=moe.gather={gather}")
    assert result["verified"] and all(kind["requests"] for kind in result["link_mmus"].values())


def test_each_kind_of_link_mmu_has_its_own_keys(linkmmu):
    kinds = linkmmu.alltoall(4, "1M", "domain_gpus=2 runtime=none nic.page_size=4K "
                             "nic.l1.latency=7ns", *IB)["link_mmus"]
    assert [kinds[kind]["bytes_translated"] for kind in ("gpu", "nic")] == [MIB, 2 * MIB]
    assert [kinds[kind]["outcomes"]["walk"] for kind in ("gpu", "nic")] == [4, 2 * MIB / 4096]


@pytest.mark.guest_only
def test_the_tracepoints_tell_the_nics_walks_from_the_gpus(linkmmu):
    instance = Path("/sys/kernel/tracing/instances/cluster")
    instance.mkdir()
    try:
        (instance / "events/linkmmu/linkmmu_walk/enable").write_text("1")
        kinds = linkmmu.alltoall(4, "64K", "domain_gpus=2 runtime=none nic.page_size=4K",
                                 *IB)["link_mmus"]
        walks = Counter(re.findall(r" nic=(\d)", (instance / "trace").read_text()))
    finally:
        instance.rmdir()
    assert walks == {"0": kinds["gpu"]["outcomes"]["walk"], "1": kinds["nic"]["outcomes"]["walk"]}


@host_only
def test_pxn_keeps_an_all_to_all_off_the_spines(linkmmu):
    loads = [tiers_of(linkmmu.alltoall(16, "4M", f"nccl.pxn={pxn}", *IB)["topology"])["spine"]
             ["load_up"]["most"] for pxn in ("true", "false")]
    assert loads[0] == 0 < loads[1]


@host_only
def test_the_way_to_memory_costs_what_its_packets_and_copies_do(run):
    def send(size, path):
        return run("sendrecv", 2, size, f"runtime=none ranks=0/8 nic.path={path}", *IB)

    assert send("256M", "switch")["busbw_gb_per_s"] == pytest.approx(50 * 4096 / 4178, rel=0.01)
    assert send("256M", "root")["busbw_gb_per_s"] == pytest.approx(63 * 64 / 88, rel=0.01)
    assert send("4K", "host")["time_ns"] > send("4K", "switch")["time_ns"] + 2 * 1000


@host_only
def test_a_group_pays_for_each_node_that_it_spans(run):
    packed, split, spread = (run("allreduce", 8, "64M", f"ranks={ranks}", *IB)
                             for ranks in ("packed", "0-3/8-11", "spread"))
    assert packed["time_ns"] < split["time_ns"] < spread["time_ns"]
    assert 40 < spread["busbw_gb_per_s"] < 50 and "link_mmus" not in packed


@host_only
def test_rate_control_relieves_the_bystander_of_an_incast(linkmmu):
    def slowed(*words):
        jobs = linkmmu.json("run", "--scenario", "tests/samples/incast.ini", *words)["jobs"]
        assert jobs[0]["time_ns"] > 7 * 32 * MIB / 50
        return jobs[1]["time_ns"] / jobs[1]["alone_time_ns"]

    roce = "--preset", "h100-roce", "--set", "net.routing=spray"
    assert min(slowed(*IB), slowed(*roce, "--set", "net.ecn=off")) > 6
    assert slowed(*roce) < 4.5


@host_only
def test_the_report_draws_each_tiers_load(linkmmu, tmp_path):
    printed = linkmmu("run", "alltoall", "--gpus", 16, "--size", "4M", *IB, "--json").stdout
    view, = report_of(linkmmu, tmp_path, input=printed).charts["Load of each tier"]
    assert names(str(view), "spine switches", "leaf switches", "16 links of 50 GB/s")
    assert [trace["x"] for trace in view["data"]] == [
        [100 * tier[f"load_{way}"][figure] for tier in json.loads(printed)["topology"]["tiers"]
         for way in ("up", "down")] for figure in ("mean", "most")]


@host_only
def test_a_timeline_has_the_walks_of_both_kinds_and_a_trace_the_gpus_own(run, tmp_path):
    result = run("alltoall", 4, "64K", "domain_gpus=2 runtime=none nic.page_size=4K", *IB,
                 "--timeline", tmp_path / "run.json", "--trace", tmp_path / "gpu0.csv")
    events = json.loads((tmp_path / "run.json").read_text())["traceEvents"]
    assert Counter(event["name"] for event in events if event.get("cat") == "walk") == {
        "walk": 4, "NIC walk": 4 * 2 * 16 // 4}
    rows = [row.split(",") for row in (tmp_path / "gpu0.csv").read_text().splitlines()]
    assert {row[2] for row in rows if row[3:4] == ["write"]} == {"1"}
    assert result["trace"]["bytes_translated"] == 16 << 10


@host_only
def test_a_trace_is_of_the_first_ranks_gpu(run, tmp_path):
    trace = run("alltoall", 4, "64K", "ranks=9-12", *IB, "--trace", tmp_path / "a.csv")["trace"]
    assert trace["gpu"] == 9 and trace["requests"] > 0


@host_only
def test_empty_seats_make_no_link_the_busiest(run):
    assert "busiest_link" not in run("allreduce --algo ring", 4, "1M", "ranks=spread", *IB)
    root = run("broadcast", 2, "1M", "ranks=8/9 runtime=none", *IB)["busiest_link"]
    assert root["load_over_mean"] == pytest.approx(2, rel=0.1)


@host_only
def test_the_bisection_is_no_more_than_pcie_lets_the_nics_carry(linkmmu):
    topology = linkmmu.json("topology", *IB, "--gpus", 16, "--set=nic.pcie_bandwidth=10GB/s",
                            backend=None)
    assert 8 * 9 < topology["bisection_gb_per_s"] <= 8 * 10


@host_only
def test_spraying_is_even_over_any_number_of_spines(run):
    result = run("sendrecv", 2, "256M", "runtime=none ranks=0/48 net.layout=rack net.radix=96", *IB)
    spine = tiers_of(result["topology"])["spine"]
    assert spine["switches"] == 48
    assert spine["load_up"]["most"] < 1.05 * spine["load_up"]["mean"]


@host_only
@pytest.mark.parametrize("ranks, gpus", [("spread", 25), ("0-1/8-9", 10)])
def test_topology_shows_the_pod_that_seats_the_ranks(linkmmu, ranks, gpus):
    shown = linkmmu.json("topology", *IB, "--gpus", 4, f"--set=ranks={ranks}", backend=None)
    ran = linkmmu.alltoall(4, "4K", f"ranks={ranks}", *IB)["topology"]
    assert shown["gpus"] == ran["gpus"] == gpus
    assert tiers_of(shown).keys() == tiers_of(ran).keys()


@host_only
def test_sensitivity_keeps_to_the_range_of_each_key(linkmmu):
    printed = linkmmu("run", "sendrecv", "--gpus", 2, "--size", "4K", *IB, "--set=domain_gpus=1",
                      "--sensitivity").stdout
    assert "net.oversubscription" in printed and "out of range" not in printed


def test_a_registration_beyond_bar1_is_refused(linkmmu):
    words = "run", "alltoall", "--gpus", 4, *IB, "--set=domain_gpus=2", "--set=runtime=none"
    linkmmu(*words, "--size", "2M", "--set=nic.bar1=2M")
    assert names(linkmmu.refuses(*words, "--size", "4M", "--set=nic.bar1=2M"), "BAR1", "nic.bar1")
    linkmmu(*words, "--size", "4M", "--set=nic.bar1=2M", "--set=nic.path=host")


@host_only
@pytest.mark.parametrize("words, causes", [
    ("--set ranks=0-2", ["ranks", 3, 4]),
    ("--set ranks=0/0/1/2", ["ranks", "twice"]),
    ("--set ranks=0-2/1024", ["ranks", 1024]),
    ("--set net.layout=ring", ["ring", "rail"]),
])
def test_a_bad_cluster_is_refused(linkmmu, words, causes):
    assert names(linkmmu.refuses("run", "alltoall", "--gpus", 4, "--size", "1M", *IB,
                                 *words.split()), *causes)
