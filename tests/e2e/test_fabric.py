# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Overhead, launch and credits, against the formulas in "The fabric" of the manual."""

import pytest

from conftest import names

host_only = pytest.mark.host_only

MIB = 2**20
FLIGHTS_NS = 2430
CREDIT_TRIP_NS = 900 + 2.56
L1_NS = 50


def station_rate(run, field, shares=1):
    """In bytes per nanosecond, for a station that carries so many shares."""
    return shares * run["size"] / run["gpus"] / (run[field] - FLIGHTS_NS)


@host_only
def test_overhead_takes_its_part_of_the_link(linkmmu):
    run = linkmmu.alltoall(2, "2M", "fabric.overhead=20")
    assert station_rate(run, "ideal_time_ns") == pytest.approx(100 * 256 / 276)


@host_only
def test_the_launch_is_part_of_both_times(linkmmu):
    plain, launched = (linkmmu.alltoall(8, "1M", keys) for keys in ("", "fabric.launch=7us"))
    for field in ("time_ns", "ideal_time_ns"):
        assert launched[field] - plain[field] == pytest.approx(7000)


@host_only
@pytest.mark.parametrize("gpus, stations, credits", [
    (2, 16, 4), (2, 16, 64), (2, 16, 100), (2, 16, 700), (2, 16, 1280),
    (8, 16, 256), (8, 16, 1000), (8, 1, 128), (8, 1, 1024),
])
def test_credits_cap_a_link_as_the_formula_says(linkmmu, gpus, stations, credits):
    run = linkmmu.alltoall(gpus, gpus * credits * 8192,
                           f"node_gpus=1 stations={stations} fabric.credits={credits}")
    shares = gpus - 1 if stations == 1 else 1
    for field, trip_ns in (("ideal_time_ns", CREDIT_TRIP_NS), ("time_ns", CREDIT_TRIP_NS + L1_NS)):
        assert station_rate(run, field, shares) == pytest.approx(credits * 64 / trip_ns, rel=0.03)


@host_only
def test_the_wait_is_that_of_one_iteration(linkmmu):
    once, thrice = (linkmmu.alltoall(2, "1M", "fabric.credits=64", "--iters", n) for n in (1, 3))
    assert once["credit_wait_ns"] == thrice["credit_wait_ns"] != {"port": 0, "switch": 0}


@host_only
def test_plenty_of_credits_change_nothing(linkmmu):
    unlimited, plenty = (linkmmu.alltoall(8, "16M", keys) for keys in ("", "fabric.credits=8192"))
    assert plenty["credit_wait_ns"] == {"port": 0, "switch": 0}
    for field in ("time_ns", "ideal_time_ns", "round_trip_ns", "outcomes"):
        assert plenty[field] == unlimited[field]


@host_only
def test_a_miss_stalls_the_link_and_then_the_sender(linkmmu):
    quick, slow = (linkmmu.alltoall(2, "2M", f"node_gpus=1 fabric.credits=1536 {keys}")
                   for keys in ("walk.read_latency=0ns pwc.latency=0ns l2.latency=0ns",
                                "walk.read_latency=1us"))
    assert quick["credit_wait_ns"] == {"port": 0, "switch": 0}
    assert slow["credit_wait_ns"]["switch"] == pytest.approx(4200, rel=0.05)
    assert slow["credit_wait_ns"]["port"] == pytest.approx(4200, rel=0.05)


@host_only
def test_probes_take_credits_and_give_them_back(linkmmu):
    run = linkmmu.alltoall(2, "256K", "node_gpus=1 page_size=4K fabric.credits=4 l1.entries=64",
                           "--warm", "pretranslate", "--compute", "100us")
    assert run["outcomes"]["l1_hit"] == run["requests"] == 1024
    assert run["credit_wait_ns"]["port"] == pytest.approx(512 * 950, rel=0.005)


@host_only
def test_the_report_shows_the_wait(linkmmu):
    text = linkmmu("run", "alltoall", "--gpus", 2, "--size", "1M", "--set", "fabric.credits=64",
                   "--details")
    assert "Waiting for credits" in text.stdout


@host_only
def test_credits_that_hold_no_request_are_refused(linkmmu):
    error = linkmmu.refuses("run", "alltoall", "--gpus", 2, "--size", "1M",
                            "--set", "fabric.credits=3")
    assert names(error, "fabric.credits", 3, "fabric.request=256", 4)


@pytest.mark.heavy
def test_data_arrives_whole_under_back_pressure(linkmmu):
    command = (5, 200_001, "node_gpus=2 stations=2 fabric.credits=40", "--verify")
    run = linkmmu.alltoall(*command, "--workers", 3)
    assert run["verified"] and min(run["credit_wait_ns"].values()) > 0
    assert {**run, "backend": "local"} == linkmmu.alltoall(*command, backend="local")
