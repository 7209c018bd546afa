# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""runtime=nccl: its choices, its buffers, and the rates that its channels cannot pass."""

import csv

import pytest

from conftest import names
from pages import report_of

host_only = pytest.mark.host_only
MIB = 1 << 20
# Nothing is lost but what a test says.
LOSSLESS = ("fabric.launch=0ns nccl.efficiency=1 nccl.channel_rate=1000GB/s nccl.simple_step=0ns "
            "nccl.ll_step=0ns nccl.ll128_step=0ns")
H100 = "--preset", "h100"


@host_only
@pytest.mark.parametrize("preset, choices", [
    ("a100", {"64K": "ring LL", "2M": "ring LL", "4M": "ring LL128", "16M": "ring LL128",
              "32M": "ring Simple"}),
    ("h100", {"64K": "ring LL", "1M": "ring LL", "2M": "switch Simple", "32M": "switch Simple"}),
    ("b200", {"2M": "ring LL", "4M": "switch Simple"}),
])
def test_a_board_gets_the_choices_of_nccls_tuner(run, preset, choices):
    for size, choice in choices.items():
        result = run("allreduce", 8, size, "", "--preset", preset)
        assert f"{result['algo']} {result['protocol']}" == choice and result["algo_is_auto"]


@host_only
def test_across_nodes_a_small_all_reduce_takes_a_tree(run):
    result = run("allreduce", 64, "16K", "", "--preset", "h100-ib")
    assert (result["algo"], result["protocol"]) == ("tree", "LL")


@host_only
def test_what_the_user_chooses_is_kept(run):
    result = run("allreduce --algo tree", 8, "8M", "nccl.protocol=ll collective.channels=3", *H100)
    assert (result["algo"], result["protocol"], result["channels"]) == ("tree", "LL", 3)
    assert "algo_is_auto" not in result


@host_only
def test_each_channel_of_a_ring_has_a_buffer_of_its_own(run):
    """Of 4 MiB, and so two pages, on each of 8 GPUs."""
    for size in "256M", "1G":
        result = run("allreduce --algo ring", 8, size, "", *H100)
        assert (result["channels"], result["outcomes"]["walk"]) == (24, 24 * 2 * 8)


@host_only
@pytest.mark.parametrize("protocol, payload", [("simple", 1), ("ll128", 120 / 128), ("ll", 0.5)])
def test_a_protocols_flags_take_their_share_of_the_links(run, protocol, payload):
    result = run("allreduce --algo ring", 4, "128M",
                 f"{LOSSLESS} nccl.protocol={protocol} fabric.overhead=0 stations=2", *H100)
    assert 0.97 < result["busbw_gb_per_s"] / (2 * 25 * payload) <= 1


@host_only
def test_channels_cap_the_rate_where_the_links_do_not(run):
    result = run("allreduce --algo ring", 4, "256M",
                 f"{LOSSLESS} nccl.channel_rate=10GB/s collective.channels=4", *H100)
    assert 0.9 < result["busbw_gb_per_s"] / (4 * 10) <= 1


@host_only
def test_what_nccl_loses_is_not_the_links_loss(linkmmu, run):
    def moe(settings):
        return linkmmu.json("run", "moe", "--model", "tests/samples/moe_config.json", "--gpus", 8,
                            "--tokens", 4, *H100,
                            *(f"--set={pair}" for pair in settings.split()))["time_ns"]

    def ring(settings):
        return run("allreduce --algo ring", 8, "64M", settings, *H100)["time_ns"]

    nccls, moes = "nccl.efficiency=0.3 fabric.launch=1ms", "moe.efficiency=0.3 moe.launch=1ms"
    assert moe(nccls) == moe("") < moe(moes)
    assert ring(moes) == ring("") < ring(nccls)
    assert ring("runtime=none nccl.efficiency=0.3") == ring("runtime=none")


@host_only
def test_a_chain_sends_once_between_two_nodes(run):
    """Up the tree and down again, whatever the number of GPUs in a node."""
    result = run("allreduce --algo tree", 16, "8M", "nccl.protocol=simple", "--preset", "h100-ib")
    assert result["link_mmus"]["nic"]["bytes_translated"] == 2 * 8 * MIB
    assert result["link_mmus"]["gpu"]["bytes_translated"] == 2 * 2 * 7 * 8 * MIB


@pytest.mark.parametrize("workload, preset, settings", [
    ("allreduce --algo ring", "a100", "nccl.protocol=simple"),
    ("allreduce --algo tree", "h100", "nccl.protocol=ll128"),
    ("allreduce --algo switch", "h100", ""),
    ("alltoall", "b200", ""),
    *(pytest.param(name, "h100", "", marks=host_only)
      for name in ("allreduce", "allgather", "reducescatter", "broadcast --root 1", "sendrecv")),
])
def test_the_data_arrives_and_takes_the_same_time(run, workload, preset, settings):
    """With data every step is written out; without, they run in laps."""
    plain, verified = (run(workload, 3, 60_000, f"collective.channels=2 {settings}", "--preset",
                           preset, *words) for words in ([], ["--verify"]))
    assert verified.pop("verified") and verified["time_ns"] == plain["time_ns"]
    assert verified["outcomes"] == plain["outcomes"]


@host_only
@pytest.mark.parametrize("algo", ["ring", "tree", "switch"])
def test_the_data_survives_the_reuse_of_the_slots(run, algo):
    plain, verified = (run(f"allreduce --algo {algo}", 3, 20_000_004,
                           "collective.channels=1 nccl.protocol=simple", *H100, *words)
                       for words in ([], ["--verify"]))
    assert verified["verified"] and verified["time_ns"] == plain["time_ns"]


@host_only
def test_an_msccl_file_runs_with_its_own_protocol(linkmmu, project, tmp_path):
    text = (project / "tests/samples/alltoall_direct.xml").read_text()
    results = {}
    for protocol in "Simple", "LL":
        (tmp_path / "file.xml").write_text(text.replace('proto="Simple"', f'proto="{protocol}"'))
        results[protocol] = linkmmu.json("run", "--msccl", tmp_path / "file.xml", "--size", "4M",
                                         *H100, "--verify", "--set=stations=1")
        assert results[protocol]["protocol"] == protocol
    assert 1.8 < results["LL"]["time_ns"] / results["Simple"]["time_ns"] < 2


@host_only
def test_a_sweep_names_each_choice_and_its_report_draws_one_line(linkmmu, tmp_path):
    words = "sweep", "allreduce", "--gpus", 8, "--size", "512K..4M", *H100
    assert names(linkmmu(*words).stdout, "ring, LL", "switch, Simple")
    for name in "rows.csv", "rows.jsonl":
        linkmmu(*words, "-o", tmp_path / name)
        before = (tmp_path / name).read_text()
        linkmmu(*words, "-o", tmp_path / name, "--resume")
        assert (tmp_path / name).read_text() == before
        page = report_of(linkmmu, tmp_path, tmp_path / name)
        assert [len(line["x"]) for line in page.charts["Slowdown by size"][0]["data"]] == [4]
    assert [row["protocol"] for row in csv.DictReader((tmp_path / "rows.csv").open())] == [
        "LL", "LL", "Simple", "Simple"]


@host_only
@pytest.mark.parametrize("words, causes", [
    ("--algo switch-tree", ["switch-tree", "runtime=nccl"]),
    ("--algo switch-tree --preset h100", ["switch-tree", "domains"]),
    ("--algo switch --preset h100-roce --set domain_gpus=4", ["net.switch_sums"]),
    ("--preset h100 --set nccl.protocol=ll64", ["ll64", "ll128"]),
])
def test_what_nccl_cannot_do_is_refused(linkmmu, words, causes):
    assert names(linkmmu.refuses("run", "allreduce", "--gpus", 8, "--size", "1M", *words.split()),
                 *causes)


@host_only
@pytest.mark.parametrize("workload, preset, gpus, size", [
    ("allreduce --algo switch", "h100", 8, 2 * MIB), ("broadcast", "h100", 8, 12 * MIB),
    ("allreduce --algo switch-tree", "h100-ib", 16, 8 * MIB),
])
def test_one_more_slice_does_not_speed_a_pipeline_up(run, workload, preset, gpus, size):
    full, more = (run(workload, gpus, each, "nccl.protocol=simple", "--preset", preset)
                  for each in (size, size * 9 // 8))
    assert more["chunks"] > full["chunks"] and more["time_ns"] > full["time_ns"]


@host_only
@pytest.mark.parametrize("workload, gpus", [
    ("allreduce --algo ring", 2), ("allreduce --algo tree", 3), ("allreduce --algo switch", 2),
    ("alltoall", 3), ("broadcast", 3)])
def test_a_long_pipeline_takes_no_shortcut(run, workload, gpus):
    """Longer turns would lengthen its queues, and so the round trips."""
    default, plain = (run(workload, gpus, "4G", f"fabric.merge={merge}", *H100)
                      for merge in ("true", "false"))
    assert "approximate" not in default
    for field in "time_ns", "ideal_time_ns", "latency_ns", "outcomes":
        assert default[field] == plain[field]


@host_only
@pytest.mark.parametrize("gpus, size, settings", [
    (8, "16G", ""), (8, "64G", "fabric.burst=32K"), (3, "22G", "stations=2")])
def test_channels_in_gangs_keep_the_rate_of_a_shorter_all_reduce(run, gpus, size, settings):
    ganged, plain = (run("allreduce --algo switch", gpus, each, settings, *H100)
                     for each in (size, "1G"))
    assert ganged["approximate"] and "approximate" not in plain
    assert 0.995 < ganged["busbw_gb_per_s"] / plain["busbw_gb_per_s"] < 1.07
    assert ganged["slowdown"] < 1.001


@host_only
def test_an_approximate_result_says_how_to_get_the_exact_one(linkmmu):
    words = "allreduce --algo switch --gpus 8 --size 9G".split()
    assert "fabric.merge=false" in linkmmu("run", *words, *H100).stdout
    done = linkmmu("sweep", *words, *H100, "--csv")
    row, = csv.DictReader(done.stdout.splitlines())
    assert row["approximate"] == "true" and "fabric.merge=false" in done.stderr
