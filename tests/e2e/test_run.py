# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What `linkmmu run` reports, on ordinary and on odd pods."""

import json
import os
import re

import pytest

from conftest import names

heavy = pytest.mark.heavy
host_only = pytest.mark.host_only

# Busy enough for queues, evictions and waits, in which an order could depend on the workers.
CONTENDED = ("run alltoall --gpus 12 --size 600K --json --set page_size=4K --set stations=4"
             " --set l1.entries=2 --set l2.entries=8 --set l2.policy=random --set walkers=3"
             " --set fabric.route=address --set fabric.tags=64").split()


def pairs_between_nodes(gpus):
    return sum(a // 4 != b // 4 for a in range(gpus) for b in range(gpus))


@pytest.fixture(scope="module")
def headline(linkmmu):
    return linkmmu.alltoall(16, "1M")


def test_the_fields_agree_with_each_other(linkmmu, headline):
    run, trip = headline, headline["round_trip_ns"]
    assert (run["format_version"], run["backend"]) == (1, linkmmu.backend)
    assert (run["workload"], run["gpus"], run["size"]) == ("alltoall", 16, 2**20)
    assert run["requests"] == sum(run["outcomes"].values()) == run["bytes_translated"] / 256
    assert run["requests_sent"] == run["bytes_sent"] / 256 == 16 * 15 * 256
    assert run["slowdown"] == pytest.approx(run["time_ns"] / run["ideal_time_ns"])
    assert run["algbw_gb_per_s"] == pytest.approx(run["size"] / run["time_ns"])
    assert run["busbw_gb_per_s"] == pytest.approx(run["algbw_gb_per_s"] * 15 / 16)
    assert run["translation_share"] == pytest.approx(
        trip["translation"] / sum(trip.values()), rel=1e-4)
    translating = sum(count * run["mean_latency_ns"][outcome]
                      for outcome, count in run["outcomes"].items() if count)
    assert translating / run["requests"] == pytest.approx(trip["translation"], abs=0.002)
    assert run["fitted"] == ["walk.read_latency", "fabric.ordered"]
    assert "verified" not in run


@host_only
def test_times_are_exact_decimals_on_one_line(linkmmu):
    line = linkmmu(*"run alltoall --gpus 2 --size 512 --json".split()).stdout
    assert line.count("\n") == 1
    assert json.loads(line, parse_float=str)["time_ns"] == "2432.56"


def test_the_json_depends_on_neither_the_workers_nor_the_run(linkmmu):
    lines = {linkmmu(*CONTENDED, "--workers", workers).stdout for workers in (1, 2, 7, 7)}
    assert len(lines) == 1
    counters = json.loads(lines.pop())["counters"]
    assert counters["l2_evictions"] and counters["walker_wait_ns"]


@pytest.mark.guest_only
def test_both_backends_give_the_same_json(linkmmu):
    kernel, local = (linkmmu(*CONTENDED, backend=name).stdout for name in ("kernel", "local"))
    assert kernel != local
    assert kernel.replace('"kernel"', '"local"') == local


@pytest.mark.parametrize("gpus, size", [
    (3, 2**20),
    (7, 100_003),
    (16, 32),
    pytest.param(72, 2**20, marks=heavy),
    pytest.param(1024, 1024, marks=host_only),
    pytest.param(5, 2**32 + 512, marks=heavy),
    pytest.param(2, 2**32 + 512, marks=heavy),
])
def test_an_odd_pod_loses_no_byte(linkmmu, gpus, size):
    run = linkmmu.alltoall(gpus, size, "fabric.request=4K fabric.burst=2M" if size > 2**30 else "")
    share = size // gpus
    assert (run["requested_size"], run["size"]) == (size, share * gpus)
    assert run["bytes_sent"] == share * gpus * (gpus - 1)
    assert run["bytes_translated"] == share * pairs_between_nodes(gpus)


@pytest.mark.heavy
def test_verify_checks_every_byte_and_changes_no_time(linkmmu):
    plain, verified = (linkmmu.alltoall(7, 100_003, "", *flags) for flags in ([], ["--verify"]))
    assert verified.pop("verified") is True
    assert verified.pop("bytes_verified") == 7 * plain["size"]
    assert verified == plain


@host_only
@pytest.mark.parametrize("setting, ideal_moves_by", [
    ("fabric.chip_latency=130ns", 4 * 10),
    ("fabric.link_latency=310ns", 4 * 10),
    ("fabric.switch_latency=310ns", 2 * 10),
    ("fabric.memory_latency=160ns", 10),
    ("fabric.bandwidth=400Gbps", 2**16 / 100),
])
def test_a_fabric_key_moves_the_time_as_worked_out(linkmmu, headline, setting, ideal_moves_by):
    run = linkmmu.alltoall(16, "1M", setting)
    assert run["ideal_time_ns"] - headline["ideal_time_ns"] == pytest.approx(ideal_moves_by)


@host_only
@pytest.mark.parametrize("base, setting, field, direction", [
    ("", "node_gpus=8", "bytes_translated", -1),
    ("", "stations=4", "ideal_time_ns", +1),
    ("", "fabric.request=64", "requests_sent", +1),
    ("", "fabric.tags=64", "ideal_time_ns", +1),
    ("stations=64", "fabric.route=address", "ideal_time_ns", -1),
    ("", "fabric.ordered=false", "time_ns", -1),
    ("fabric.tags=64", "fabric.burst=256", "ideal_time_ns", -1),
    ("walkers=1", "layout=per-source", "time_ns", +1),
    ("layout=per-source walkers=1", "layout.stride=2T", "time_ns", +1),
])
def test_a_fabric_key_moves_the_result(linkmmu, base, setting, field, direction):
    before, after = (linkmmu.alltoall(16, "1M", settings)[field]
                     for settings in (base, f"{base} {setting}"))
    assert (after - before) * direction > 0


@host_only
class TestForPeople:
    @staticmethod
    def report(linkmmu, arguments):
        text = linkmmu("run", "alltoall", *arguments.split()).stdout
        assert max(map(len, text.splitlines())) <= 80
        return re.sub(r"\s+", " ", text)

    def test_it_shows_the_figures_of_the_json(self, linkmmu, headline):
        text, run = self.report(linkmmu, "--gpus 16 --size 1M --details"), headline
        assert names(text, f"translation {run['time_ns']:.1f} ns",
                     f"{run['algbw_gb_per_s']:.2f} GB/s {run['busbw_gb_per_s']:.2f} GB/s",
                     f"ideal {run['ideal_time_ns']:.1f} ns")
        assert f"slowdown {run['slowdown']:.3f}x" in text
        assert re.search(rf"translation [\d.]+ ns {100 * run['translation_share']:.1f}%", text)
        for outcome, count in run["outcomes"].items():
            assert f" {outcome} {count:,} " in text
        assert names(text, "Fitted", "walk.read_latency=270ns", "fabric.ordered")
        assert not re.search("rounded|Changed|Verified|Note", text)

    def test_it_states_rounding_changes_and_verification(self, linkmmu):
        text = self.report(linkmmu, "--gpus 7 --size 4K --verify --set fabric.ordered=no"
                                    " --set walk.read_latency=1us")
        assert re.search(r"rounded\D+4,096\D+4,095\b", text)
        assert names(text, "walk.read_latency=1us", "fabric.ordered=false")
        assert re.search(rf"Verified\D+{7 * 4095:,}\b", text)
        assert "Fitted" not in text

    def test_it_says_why_nothing_is_translated(self, linkmmu):
        run = linkmmu.alltoall(4, "1M")
        assert (run["slowdown"], run["translation_share"], run["requests"]) == (1, 0, 0)
        assert names(self.report(linkmmu, "--gpus 4 --size 1M"), "node_gpus=4")


@host_only
def test_a_files_name_stays_text(linkmmu, project, tmp_path):
    path = tmp_path / os.fsdecode(b'a"\x1b\xff.xml')
    path.symlink_to(project / "tests" / "samples" / "alltoall_direct.xml")
    arguments = ["run", "--msccl", path, "--size", "64K"]
    assert linkmmu.json(*arguments)["file"].endswith('/a"\x1b\\xff.xml')
    assert r'/a"\x1b\xff.xml' in linkmmu(*arguments).stdout
