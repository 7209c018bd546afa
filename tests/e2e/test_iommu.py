# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The preset pcie-iommu against pcie-bench, and the script that fits it."""

import csv
import json
import os
import re
import statistics
import subprocess

import pytest

from conftest import names
from pages import Page

host_only = pytest.mark.host_only
KIB, MIB = 1 << 10, 1 << 20
BROADWELL = "bdw-Xeon-E5-2630v4-dell-t430"


def reads(linkmmu, windows, *settings):
    """The runs, by the size of a transfer and of the window."""
    printed = linkmmu("sweep", "random", "--preset", "pcie-iommu", "--gpus", 2, "--warmup", 1,
                      "--size", ",".join(map(str, sorted(set(windows)))), "--json",
                      *(f"--set={pair}" for pair in settings)).stdout
    return {(int(run["config"]["random.access"]), run["size"]): run
            for run in map(json.loads, printed.splitlines())}


def measured(shared_inputs, file, column, host):
    with open(shared_inputs / "measured" / file) as lines:
        return {(int(row["transfer_bytes"]), int(row["window_bytes"])): float(row[column])
                for row in csv.DictReader(lines)
                if (row["host"], row["iommu"], row["cache"], row.get("op", "rd")) ==
                (host, "4k", "HWarm", "rd") and int(row["window_bytes"]) <= 16 * MIB}


def fit(project, directory, *args, status=0):
    result = subprocess.run([project / "scripts/fit_iommu.py", directory, *args], text=True,
                            capture_output=True)
    assert result.returncode == status, result.stderr
    return result


def settings_in(printed):
    return [re.findall(r"--set (\S+)", line) for line in printed.splitlines() if "--set" in line]


@pytest.fixture(scope="module")
def fitted(project, shared_inputs, tmp_path_factory):
    figure = tmp_path_factory.mktemp("iommu") / "figure.svg"
    return fit(project, shared_inputs / "measured", "--figure", figure).stdout, figure.read_text()


def test_tags_bound_the_hits_and_walkers_the_misses(linkmmu):
    runs = reads(linkmmu, [4 * KIB, 16 * MIB], "random.count=2048", "l1.entries=64", "walkers=3",
                 "walk.read_latency=300ns", "fabric.tags=10")
    hits, misses = (run["requests"] / run["time_ns"] for run in runs.values())
    assert hits == pytest.approx(10 / 555, rel=0.01)
    assert misses == pytest.approx(3 / 300 / (1 - 64 / 4096), rel=0.02)


@host_only
@pytest.mark.parametrize("number, host", enumerate([
    BROADWELL, "hsw-Xeon-E5-2620v3_dell-t630", "hsw-Xeon-E5-2637v3_supermicro",
    "ib-Xeon-E5-2620v2_dell-t620"]))
def test_the_predictions_hold_the_bars(linkmmu, shared_inputs, fitted, number, host):
    """On other random places than the script's, and for the Broadwell with the preset as it is."""
    settings = settings_in(fitted[0])[number] if host != BROADWELL else []
    rates = measured(shared_inputs, "iommu_bandwidth.csv", "gbit_per_s", host)
    runs = reads(linkmmu, [window for _, window in rates], *settings, "seed=2",
                 "random.count=8192", "random.access=64,256,512")
    del rates[256, 16 * MIB]
    errors = [abs(8 * runs[point]["algbw_gb_per_s"] / rate - 1) for point, rate in rates.items()]
    assert len(errors) == 32
    assert statistics.median(errors) <= 0.08 and max(errors) <= 0.25


@host_only
def test_one_read_at_a_time_has_the_measured_latency(linkmmu, shared_inputs):
    latencies = measured(shared_inputs, "iommu_latency.csv", "mean_ns", BROADWELL)
    runs = reads(linkmmu, [window for _, window in latencies], "fabric.tags=1", "random.count=4096")
    assert len(runs) == 10
    assert {point: run["time_ns"] / 4096 for point, run in runs.items()} == pytest.approx(
        latencies, rel=0.02)


@host_only
def test_the_preset_and_the_manual_have_what_the_script_finds(linkmmu, project, fitted):
    printed, figure = fitted
    settings = settings_in(printed)[0]
    run, = reads(linkmmu, [4 * KIB], *settings).values()
    assert "changed" not in run["origins"].values()
    assert sorted(run["fitted"]) == sorted(pair.split("=")[0] for pair in settings)
    assert printed.split("\n\n")[1] in (project / "Documentation/comparison.rst").read_text()
    assert figure == (project / "Documentation/iommu.svg").read_text()


@pytest.fixture
def invented(tmp_path):
    """A host with 64 entries, misses of 200 ns, 3 walkers, and a link of 5 GB/s with 20 tags."""
    latencies = ["host,iommu,cache,transfer_bytes,window_bytes,mean_ns"]
    rates = ["host,iommu,op,cache,transfer_bytes,window_bytes,gbit_per_s"]
    for window in 4 * KIB, 512 * KIB, MIB, 16 * MIB:
        for iommu, odds in ("off", 0), ("4k", max(0, 1 - 256 * KIB / window)):
            latencies.append(f"<x>,{iommu},HWarm,64,{window},{400 + 200 * odds}")
            rates += [f"<x>,{iommu},rd,HWarm,{size},{window},"
                      f"{8 * size / max((size + 36) / 5, odds * 200 / 3)}"
                      for size in (64, 256, 1024)]
    (tmp_path / "iommu_latency.csv").write_text("\n".join(latencies))
    (tmp_path / "iommu_bandwidth.csv").write_text("\n".join(rates))
    return tmp_path


@host_only
def test_the_script_finds_the_constants_of_an_invented_host(project, invented):
    assert settings_in(fit(project, invented).stdout) == [[
        "l1.entries=64", "walk.read_latency=200ns", "walkers=3", "fabric.bandwidth=5000MB/s",
        "fabric.link_latency=93ns", "fabric.overhead=36", "fabric.tags=20"]]


@host_only
@pytest.mark.parametrize("file, old, new, causes", [
    ("iommu_latency.csv", "mean_ns", "ns", ["iommu_latency.csv", "mean_ns"]),
    ("iommu_latency.csv", "400", "fast", ["iommu_latency.csv", "line 2", "fast"]),
    ("iommu_latency.csv", "4k", "4 k", ["line 3", "4 k"]),
    ("iommu_bandwidth.csv", "off,rd", "off,wr", ["<x>", "off"]),
    ("iommu_bandwidth.csv", ",256,", ",128,", ["<x>", "256 bytes"]),
])
def test_the_script_names_what_is_wrong_with_the_data(project, invented, file, old, new, causes):
    (invented / file).write_text((invented / file).read_text().replace(old, new))
    assert names(fit(project, invented, status=2).stderr, *causes)


@host_only
def test_the_study_draws_the_measurements_beside_the_model(project, invented):
    (invented / "inputs").mkdir()
    (invented / "inputs/measured").symlink_to(invented)
    subprocess.run([project / "scripts/study", "--local", "--quick", invented / "study"],
                   env={**os.environ, "LINKMMU_INPUTS": str(invented / "inputs")}, check=True)
    page = Page(invented / "study/report.html")
    view, = page.charts["Rate of random reads by footprint"]
    lines = {line["name"]: line["y"] for line in view["data"]}
    assert lines["64 B, measured"][-1] == pytest.approx(7.8, abs=0.01)
    assert lines["64 B, model"][-1] == pytest.approx(7.8, rel=0.05)
    assert len(lines) == 6 and names(page.text, "Link MMU", "pcie-bench", "<x>")
