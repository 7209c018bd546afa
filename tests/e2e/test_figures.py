# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The all-to-all against the paper, and against independent models of the same rules."""

import pytest

heavy = pytest.mark.heavy
SMALL_TLBS = "fabric.tags=1024 l1.entries=1 l2.ways=full"


def test_the_papers_headline(linkmmu):
    run = linkmmu.alltoall(16, "1M")
    outcomes = run["outcomes"]
    assert run["ideal_time_ns"] == pytest.approx(3085, rel=0.02)
    assert 1.35 <= run["slowdown"] <= 1.45
    assert run["translation_share"] == pytest.approx(0.26, abs=0.01)
    assert outcomes["l1_hit"] + outcomes["l1_pending"] > 0.99 * run["requests"]


@heavy
@pytest.mark.parametrize("gpus, size, least, most", [
    (32, "1M", 1.35, 1.45),
    (64, "1M", 1.35, 1.45),
    (16, "16M", 1.05, 1.15),
    (16, "64M", 1.02, 1.04),
    (16, "256M", 1, 1.02),
])
def test_the_slowdown_fades_with_size(linkmmu, gpus, size, least, most):
    assert least < linkmmu.alltoall(gpus, size)["slowdown"] < most


@heavy
@pytest.mark.parametrize("gpus, size, settings, slowdown, walks", [
    (16, "1M", "page_size=4K", 1.502, 3072),
    (16, "1M", "page_size=4K walkers=16", 2.457, 3072),
    (16, "1M", "layout=per-source walkers=1", 2.556, 192),
    (32, "256M", f"{SMALL_TLBS} l2.entries=16", 1.12, 95000),
    (32, "256M", f"{SMALL_TLBS} l2.entries=32", 1.013, 3584),
])
def test_capacity_and_walkers_decide(linkmmu, gpus, size, settings, slowdown, walks):
    run = linkmmu.alltoall(gpus, size, settings)
    assert run["slowdown"] == pytest.approx(slowdown, rel=0.03)
    assert run["outcomes"]["walk"] == pytest.approx(walks, rel=0.03)


@heavy
def test_an_l2_beyond_the_working_set_gains_nothing(linkmmu):
    small, large = (linkmmu.alltoall(32, "16M", f"l2.entries={n}") for n in (32, 32768))
    assert small["time_ns"] == large["time_ns"]


@heavy
@pytest.mark.parametrize("setting, slowdown, still_fitted", [
    ("fabric.ordered=false", 1.20, "walk.read_latency"),
    ("walk.read_latency=150ns", 1.26, "fabric.ordered"),
])
def test_the_headline_rests_on_the_fitted_settings(linkmmu, setting, slowdown, still_fitted):
    run = linkmmu.alltoall(16, "1M", setting)
    assert run["slowdown"] == pytest.approx(slowdown, rel=0.03)
    assert run["fitted"] == [still_fitted]
