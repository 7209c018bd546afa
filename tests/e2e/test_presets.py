# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The presets: their origins and their rates. test_measured.py has their fit."""

import csv
import re

import pytest

pytestmark = pytest.mark.host_only

PRESETS = ["a100", "b200", "h100", "h100-ib", "h100-roce", "ib-ndr", "nvl72", "nvl72-ib", "paper",
           "pcie-iommu", "pcie5", "roce-400g", "ualink-200g"]
MEASURED = ["a100", "h100", "b200"]


@pytest.fixture(scope="module")
def listing(linkmmu):
    """By preset and key."""
    presets = linkmmu.json("presets", backend=None)["presets"]
    return {preset["name"]: {row["key"]: row for row in preset["keys"]} for preset in presets}


def alltoall(linkmmu, preset, gpus, size, settings="", *args):
    return linkmmu.alltoall(gpus, size, settings, "--preset", preset, *args)


def text_of(linkmmu, *args):
    """In one line for each paragraph."""
    return linkmmu("run", "alltoall", "--size", "64K", *args).stdout.replace("\n  ", " ")


def test_every_value_has_an_origin_and_all_but_the_assumed_a_source(linkmmu, listing):
    assert list(listing) == PRESETS
    text = linkmmu("presets", backend=None).stdout
    assert re.findall(r"(?m)^(\S+): \w", text) == PRESETS
    for keys in listing.values():
        for row in keys.values():
            assert row["origin"] == "assumed" or row["source"]
            assert row["origin"] != "fitted" or row["source"].startswith("to ")
    shown = linkmmu("presets", "H100", backend=None).stdout.splitlines()[1:]
    assert [line.split()[0:3:2] for line in shown] == [
        [key, row["origin"]] for key, row in listing["h100"].items()
    ]


def test_the_papers_values_are_only_assumed_of_other_systems(listing):
    assert listing["paper"]["l2.entries"]["origin"] == "published"
    assert listing["h100"]["l2.entries"]["origin"] == "assumed"
    assert listing["h100"]["walk.read_latency"]["source"] == "to the paper's result"
    assert listing["ib-ndr"]["walk.read_latency"]["origin"] == "assumed"


@pytest.mark.parametrize("preset", PRESETS)
def test_a_copy_of_the_file_gives_the_same_run(linkmmu, tmp_path, preset):
    path = tmp_path / "copy.ini"
    path.write_text(linkmmu("presets", preset, "--file", backend=None).stdout)
    ours = alltoall(linkmmu, preset, 8, "64K", "", "--verify")
    copied = linkmmu.alltoall(8, "64K", "", "--verify", "--config", path)
    assert (copied["config"], copied["time_ns"]) == (ours["config"], ours["time_ns"])
    assert ours["preset"] == preset and ours["slowdown"] > 1


def test_a_run_says_what_was_changed_and_what_was_fitted_to_what(linkmmu):
    settings = "fabric.launch=1us stations=18 walkers=7"
    run = alltoall(linkmmu, "h100", 8, "64K", settings)
    assert [key for key, origin in run["origins"].items() if origin == "changed"] == [
        "walkers", "fabric.launch",
    ]
    assert run["fitted"][:4] == ["walk.read_latency", "fabric.link_latency", "fabric.ordered",
                                 "nccl.efficiency"]

    text = text_of(linkmmu, "--gpus", 8, "--preset", "h100", "--details",
                   *(f"--set={pair}" for pair in settings.split()))
    assert "\nPreset: h100 (" in text and "\nChanged: walkers=7 fabric.launch=1us\n" in text
    fits = re.findall(r"(?m)^Fitted .*", text)
    assert fits[:2] == [
        "Fitted to the paper's result: walk.read_latency=270ns and fabric.ordered=true",
        "Fitted to a remote read of 826ns: fabric.link_latency=50ns",
    ]
    assert fits[2].startswith("Fitted to nccl-tests on H100s: nccl.efficiency=")
    assert "Fitted" not in text_of(linkmmu, "--gpus", 8, "--preset", "roce-400g")


@pytest.mark.parametrize("workload, named", [
    ("allreduce --size 4K", {"nccl"}), ("allreduce --size 4K --set runtime=none", set()),
    ("random --size 4K --set random.count=1", set()),
    ("moe --model tests/samples/moe_config.json --tokens 1 --set moe.layers=1", {"moe"}),
    ("--kineto tests/samples/job_kineto.json", {"nccl"})])
def test_only_the_fits_that_a_workload_uses_are_named(linkmmu, workload, named):
    text = linkmmu("run", *workload.split(), "--gpus", 8, "--preset", "h100", "--details").stdout
    assert set(re.findall(r"\b(moe|nccl)\.\w+=", text[text.index("\nFitted"):])) == named


def test_a_pod_larger_than_the_real_system_runs_and_says_so(linkmmu):
    assert "max_gpus" not in text_of(linkmmu, "--gpus", 8, "--preset", "h100")
    assert "at most 8 GPUs (max_gpus)" in text_of(linkmmu, "--gpus", 9, "--preset", "h100")


def test_a_trace_names_the_preset_that_replays_it(linkmmu, tmp_path):
    path = tmp_path / "trace.csv"
    run = alltoall(linkmmu, "ib-ndr", 2, "64K", "l1.latency=70ns", "--trace", path)
    command = path.read_text().splitlines()[1].split()[2:]
    assert command[2:] == ["--preset", "ib-ndr", "--set", "l1.latency=70ns"]
    rows = list(csv.DictReader(linkmmu(*command).stdout.splitlines()))
    walks = [float(row["latency_ns"]) for row in rows if row["outcome"] == "walk"]
    assert walks == [run["mean_latency_ns"]["walk"]] == [870]


@pytest.mark.parametrize("preset, settings, least, most", [
    ("ualink-200g", "stations=1", 87, 93.5),
    ("pcie5", "", 54.5, 55.5),
    ("ib-ndr", "", 48, 49),
    ("ib-ndr", "staging=host", 48, 49),
    ("roce-400g", "", 47.5, 49),
])
def test_a_long_transfer_reaches_the_achieved_rate(linkmmu, preset, settings, least, most):
    assert least < alltoall(linkmmu, preset, 2, "512M", settings)["busbw_gb_per_s"] < most


@pytest.mark.parametrize("preset", MEASURED)
def test_two_gpus_use_every_link(linkmmu, preset):
    two, eight = (alltoall(linkmmu, preset, gpus, "32M", "runtime=none fabric.launch=0ns")
                  for gpus in (2, 8))
    assert two["busbw_gb_per_s"] == pytest.approx(eight["busbw_gb_per_s"], rel=0.07)


@pytest.mark.parametrize("args, cause", [
    ("h10", "did you mean 'h100'?"),
    ("--file", "--file needs a preset's name"),
    ("h100 --file --json", "exclude each other"),
])
def test_bad_usage_is_refused(linkmmu, args, cause):
    assert cause in linkmmu.refuses("presets", *args.split(), backend=None)


@pytest.mark.parametrize("presets", ["a100", "h100 h100-ib h100-roce", "b200 nvl72 nvl72-ib"])
def test_a_kind_of_gpu_has_one_fit_of_at_most_eight_constants(listing, presets):
    first, *others = ({key: row["value"] for key, row in listing[name].items()
                       if row["origin"] == "fitted" and "paper" not in row["source"]}
                      for name in presets.split())
    assert 0 < len(first) <= 8 and all(other == first for other in others)
