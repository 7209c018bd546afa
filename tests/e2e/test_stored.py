# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Files of the first release keep their meaning. test_report.py draws the stored results."""

import shutil

import pytest

pytestmark = pytest.mark.host_only

H100 = "allreduce --algo ring,tree --preset h100 --gpus 8"
CONFIG = "tests/samples/config-1.ini"
MEANING = {
    "stations": 8, "page_size": "4K",
    "l1.entries": 64, "l1.ways": 4, "l1.latency": "2.5ns", "l1.mshrs": 16, "l1.policy": "fifo",
    "l1.index": "hash",
    "l2.entries": 1024, "l2.ways": "full", "l2.latency": "0ns", "l2.mshrs": 32,
    "l2.policy": "srrip", "l2.index": "hash",
    "pwc.entries": "2/4/8/0", "pwc.ways": "full", "pwc.latency": "20ns",
    "walkers": 7, "walk.read_latency": "150ns", "prefetcher": "next-page",
    "invalidate.latency": "2.56ns", "flush_on_map": True, "seed": 42,
    "max_gpus": 72, "node_gpus": 2,
    "fabric.bandwidth": "50GB/s", "fabric.chip_latency": "100ns", "fabric.link_latency": "200ns",
    "fabric.switch_latency": "250ns", "fabric.memory_latency": "130ns", "fabric.request": "128",
    "fabric.overhead": "24", "fabric.burst": "1536", "fabric.tags": 512, "fabric.credits": 4096,
    "fabric.route": "address", "fabric.ordered": False, "fabric.launch": "7400ns",
    "fabric.copy_bandwidth": "55GB/s", "fabric.copy_latency": "1us",
    "layout": "per-source", "layout.stride": "2T",
    "collective.channels": 2, "collective.chunk": "64K",
    "staging": "ring", "staging.size": "1M", "staging.slots": 4,
    "random.access": "32", "random.count": 100,
    "pretranslate.pages": 3, "prefetch.distance": 2, "prefetch.level": "l2", "map.lead": "1ms",
    "moe.dispatch_bytes": 0.5, "moe.gather_bytes": 4, "moe.attention_time": "20us",
    "moe.expert_time": "1ms", "moe.send": "per-gpu", "moe.buffers": "slots", "moe.reuse": False,
    "moe.zipf": 1.125,
}


def test_a_config_sets_what_it_always_did_and_runs(linkmmu):
    run = linkmmu.alltoall(4, "64K", "", "--config", CONFIG, "--verify")
    assert {key: run["config"][key] for key in MEANING} == MEANING
    assert run["verified"] is True


def test_a_recorded_trace_replays_whole(linkmmu):
    summary = linkmmu.json("replay", "tests/samples/trace-1.csv")
    assert (summary["requests"], summary["bytes_translated"]) == (4 * 8, 4 * 8 * 256)
    assert (summary["counters"]["prefetches"], summary["counters"]["faults"]) == (4, 0)


def resume(linkmmu, project, directory, name, grid):
    """The lines that were stored, those that the file has afterwards, and the notes."""
    stored = project / "tests" / "samples" / "results" / name
    shutil.copy(stored, directory)
    notes = linkmmu("sweep", *grid.split(), "--size", "1M,2M,4M", "--resume", "-o", name,
                    cwd=directory).stderr
    return stored.read_text().splitlines(), (directory / name).read_text().splitlines(), notes


def test_a_sweep_is_resumed_with_its_rows_as_they_were(linkmmu, project, tmp_path):
    stored, lines, notes = resume(linkmmu, project, tmp_path, "sweep-1.jsonl",
                                  "alltoall --gpus 8,16")
    assert "has 4 of the 6 points" in notes and lines[:-2] == stored


def test_striped_rows_are_set_aside(linkmmu, project, tmp_path):
    stored, lines, notes = resume(linkmmu, project, tmp_path, "sweep-1.csv", H100)
    assert "fabric.route=address" in notes and "has 0 of the 6 points" in notes
    assert (tmp_path / "sweep-1.csv.superseded-1").read_text().splitlines() == stored
    assert lines == linkmmu("sweep", *H100.split(), "--size", "1M,2M,4M",
                            "--csv").stdout.splitlines()
