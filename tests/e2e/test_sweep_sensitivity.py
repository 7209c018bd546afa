# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""linkmmu run --sensitivity"""

import pytest

RUN = ["run", "allreduce", "--gpus", 5, "--size", "16K", "--set", "fabric.burst=256"]
host_only = pytest.mark.host_only


@pytest.fixture(scope="module")
def varied(linkmmu):
    return linkmmu.json(*RUN, "--sensitivity")


@pytest.mark.heavy
def test_each_alternative_is_a_run_of_its_own(linkmmu, varied):
    items = {(item["key"], item.get("value")): item for item in varied["sensitivity"]}
    for key, value in [("walk.read_latency", "135ns"), ("fabric.ordered", False)]:
        run = linkmmu.json(*RUN, "--set", f"{key}={value}", backend="local")
        for field in "time_ns", "ideal_time_ns", "slowdown":
            assert items[key, value][field] == run[field]
    assert items["walk.read_latency", "135ns"]["time_ns"] < varied["time_ns"]


@host_only
def test_a_key_that_changes_the_schedule_is_seen(linkmmu):
    words = ["run", "sendrecv", "--gpus", 2, "--size", "64K"]
    own = linkmmu.json(*words, "--sensitivity")
    item = next(item for item in own["sensitivity"] if item["key"] == "collective.channels")
    run = linkmmu.json(*words, "--set", f"collective.channels={item['value']}")
    assert item["time_ns"] == run["time_ns"] != own["time_ns"]


@host_only
@pytest.mark.parametrize("system, unused", [
    ("paper", ("net.", "nic.", "nccl.")), ("h100", ("net.", "nic.")),
    ("h100-ib --set domain_gpus=2 --set net.radix=4", ()),
])
def test_it_varies_what_the_preset_assumed_or_fitted(linkmmu, system, unused):
    run = linkmmu.json(*RUN, "--preset", *system.split(), "--sensitivity")
    items = run.pop("sensitivity")
    choices = "fabric.merge", "domain_gpus", "ranks", "runtime"
    assert run == linkmmu.json(*RUN, "--preset", *system.split())
    assert {item["key"]: item["origin"] for item in items} == {
        key: origin for key, origin in run["origins"].items()
        if origin in ("assumed", "fitted") and not key.startswith(choices + unused)}
    effects = [round(abs(item["slowdown"] - run["slowdown"]), 9) for item in items
               if "error" not in item]
    assert effects == sorted(effects, reverse=True)


@host_only
def test_the_alternatives_fit_the_type(varied):
    def tried(key):
        return {item["value"] for item in varied["sensitivity"] if item["key"] == key}

    assert tried("l1.mshrs") == {128, 512}
    assert tried("fabric.ber") == {1e-9} and tried("random.op") == {"read", "atomic"}
    assert tried("layout") == {"per-source"}
    assert tried("l2.policy") >= {"fifo", "random", "srrip"} and "lru" not in tried("l2.policy")
    assert tried("fabric.launch") and "0ns" not in tried("fabric.launch")


@host_only
def test_the_table_accounts_for_every_key(linkmmu, varied):
    table, rest = linkmmu(*RUN, "--sensitivity").stdout.split("\nSensitivity")[1].split("\n\n")
    assert "walk.read_latency" in table and "l1.policy" not in table
    assert "l1.policy" in rest.split("Not varied")[0]
    assert "Cannot run fabric.request=512: fabric.burst" in rest
    assert all(item["key"] in table + rest for item in varied["sensitivity"])


@host_only
def test_keys_that_no_preset_gives_a_number_are_varied_too(linkmmu, varied):
    assert [item["key"] for item in varied["sensitivity"] if "value" not in item] == []
    assert [item["value"] for item in varied["sensitivity"] if item["key"] == "max_gpus"] == [512]
    own = linkmmu.alltoall(5, "16K", "flush_on_map=true", "--warm", "prefetch", "--compute", "5us",
                           "--sensitivity")
    [early] = (item for item in own["sensitivity"] if item["key"] == "map.lead")
    assert early["time_ns"] < own["time_ns"]


@host_only
@pytest.mark.parametrize("words", ["-g 8 -b 1M --sensitivity", "--trace t.csv -g8 -b1M"])
def test_options_of_one_run_are_refused_beside_nccl_flags(linkmmu, words):
    assert "are for one run" in linkmmu.refuses("run", "alltoall", *words.split())


@pytest.mark.host_only
def test_cold_and_steady_are_shown_apart(linkmmu):
    words = ["run", "alltoall", "--gpus", 5, "--size", "5K", "--warmup", 1]
    slower = linkmmu.json(*words, "--set", "walk.read_latency=540ns")
    [item] = [item for item in linkmmu.json(*words, "--sensitivity")["sensitivity"]
              if (item["key"], item.get("value")) == ("walk.read_latency", "540ns")]
    [line] = [line for line in linkmmu(*words, "--sensitivity").stdout.splitlines()
              if "270ns to 540ns" in line]
    for state, cell in zip(("first", "steady"), line.split()[-2:], strict=True):
        assert item[state]["time_ns"] == slower[state]["time_ns"]
        assert cell == f"{slower[state]['slowdown']:.3f}x"
