# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Traces with the other commands and options, and those of real jobs."""

import csv
import json
import shutil

import pytest
from pytest import approx

from conftest import PROJECT, SHARED_INPUTS, names
from traces import counts, event, kernel, metadata, nccl_kernel, run_trace, write_kineto

host_only = pytest.mark.host_only
SAMPLES = {"nccl-log": "tests/samples/job_nccl.log", "kineto": "tests/samples/job_kineto.json",
           "chakra": "tests/samples/job_chakra"}
each_format = pytest.mark.parametrize("form", SAMPLES)
EXPECTED = SHARED_INPUTS / "traces/expected.tsv"
REAL = list(csv.DictReader(EXPECTED.read_text().splitlines(), delimiter="\t")
            ) if EXPECTED.exists() else [{"trace": "none"}]


def added(result):
    return result["time_ns"] - result["ideal_time_ns"]


@pytest.mark.heavy
@each_format
@pytest.mark.parametrize("pod", ["trace.buffers=registered", "runtime=nccl domain_gpus=4"])
def test_every_byte_arrives_and_workers_change_nothing(form, pod):
    checked = run_trace(form, SAMPLES[form], pod, "--verify")
    plain = run_trace(form, SAMPLES[form], pod, "--workers", 2)
    assert checked["bytes_verified"] > 0 and checked["outcomes"]["walk"] > 0
    assert checked["step"] == plain["step"] and plain["step"]["time_ns"] == plain["time_ns"]


@each_format
def test_warming_and_a_second_step_save_the_walks(form):
    compute = ["--compute", "5us"] * (form == "nccl-log")
    cold, warmed, second = (run_trace(form, SAMPLES[form], "", *compute, *how) for how in (
        [], ["--warm", "pretranslate"], ["--warmup", 1]))
    assert cold["ideal_time_ns"] == warmed["ideal_time_ns"] == second["ideal_time_ns"]
    assert added(cold) > max(added(warmed), added(second))
    assert warmed["warming"]["useful"] > 0 and second["outcomes"]["walk"] == 0


@each_format
def test_the_timeline_has_every_transfer(form, tmp_path):
    result = run_trace(form, SAMPLES[form], "", "--timeline", tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(event.get("args", {}).get("bytes", 0) for event in events) == result["bytes_sent"]
    assert max(event.get("ts", 0) for event in events) * 1000 <= result["time_ns"]


@host_only
def test_the_text_has_the_figures_of_the_json(linkmmu):
    words = "run", "--kineto", SAMPLES["kineto"]
    text, result = linkmmu(*words).stdout, linkmmu.json(*words)
    for label, field in (("exposed", "exposed_communication_ns"),
                         ("hidden", "hidden_communication_ns")):
        assert any(names(line, label, f"{result['step'][field] / 1000:.2f}")
                   for line in text.splitlines())
    assert names(text, "310.00", "48.00", "Rank 0", "cross_device_reduce_1stage")
    assert max(map(len, text.splitlines())) <= 80


@host_only
def test_the_answer_survives_long_compute_and_says_how_many_steps_it_covers(linkmmu, tmp_path):
    events = [event("user_annotation", f"ProfilerStep#{step}", step, 1) for step in range(3)]
    events += [kernel(0, 900_000), nccl_kernel(900_000, 9, **metadata("allreduce", 64))]
    words = "run", "--kineto", write_kineto(tmp_path, [events], 2), "--set", "node_gpus=1"
    answer = linkmmu(*words).stdout.split("\n\n")[0]
    assert names(answer, f"{added(linkmmu.json(*words)) / 1000:.3f} us", 3)


@pytest.mark.heavy
def test_size_finds_the_pages_that_the_job_uses_again(linkmmu):
    def most_pages(key):
        cases = linkmmu.json("size", "--nccl-log", SAMPLES["nccl-log"], "--set",
                             f"trace.buffers={key}", "--all-cases", "--runs", 1)["sizing"]["cases"]
        return max(case["working_set_pages"]["gpu"] for case in cases)

    assert (most_pages("registered"), most_pages("runtime")) == (5, 1)


@host_only
def test_a_sweep_runs_again_when_a_file_of_the_folder_changes(linkmmu, tmp_path):
    trace = shutil.copytree(PROJECT / SAMPLES["chakra"], tmp_path / "a,b")
    output = tmp_path / "out.csv"

    def sweep():
        linkmmu("sweep", "--chakra", trace, "--set", "page_size=4K,2M", "--csv", "--resume",
                "--output", output)
        return list(csv.DictReader(output.read_text().splitlines()))

    before = sweep()
    assert len(before) == 2 and sweep() == before
    assert float(before[1]["exposed_communication_ns"]) == approx(
        linkmmu.json("run", "--chakra", trace)["step"]["exposed_communication_ns"])
    (trace / "groups.json").write_text('{"1": [0, 1], "2": [0, 4], "3": [7]}')
    after = sweep()
    assert len(after) == 2 and after[0]["bytes_sent"] != before[0]["bytes_sent"]


@host_only
@pytest.mark.parametrize("name", ["job.0.et", "groups.json"])
@pytest.mark.parametrize("command, option", [("run", "--timeline"), ("sweep", "--output")])
def test_no_output_replaces_a_file_of_the_trace(linkmmu, tmp_path, command, option, name):
    trace = shutil.copytree(PROJECT / SAMPLES["chakra"], tmp_path / "trace")
    assert names(linkmmu.refuses(command, "--chakra", trace, option, trace / name), option, name)
    assert (trace / name).read_bytes() == (PROJECT / SAMPLES["chakra"] / name).read_bytes()


@pytest.fixture
def scenario(tmp_path):
    shutil.copytree(PROJECT / SAMPLES["chakra"], tmp_path / "trace")
    shutil.copy(PROJECT / SAMPLES["kineto"], tmp_path)
    shutil.copy(PROJECT / SAMPLES["nccl-log"], tmp_path)
    (tmp_path / "pod.ini").write_text(
        "[chakra]\nrun = --chakra trace\ngpus = 8-15\n"
        "[kineto]\nrun = --kineto job_kineto.json\ngpus = 4-11\n"
        "[nccl-log]\nrun = --nccl-log job_nccl.log --set trace.buffers=registered\n"
        "gpus = 0-15\ngroup = 8\nafter = chakra\n")
    return tmp_path / "pod.ini"


@pytest.mark.heavy
def test_a_trace_is_a_job_of_a_scenario(linkmmu, scenario):
    result = linkmmu.json("run", "--scenario", scenario, "--verify")
    checked = 0
    for job, copies in zip(result["jobs"], (1, 1, 2), strict=True):
        own = linkmmu.json("run", f"--{job['name']}", SAMPLES[job["name"]], "--verify", "--set",
                           "trace.buffers=registered")
        assert job["imported"]["operations"] == own["imported"]["operations"]
        assert job["bytes_sent"] == copies * own["bytes_sent"]
        assert job["alone_time_ns"] == approx(own["time_ns"], rel=0.01)
        checked += copies * own["bytes_verified"]
    assert result["bytes_verified"] == checked
    assert names(linkmmu("run", "--scenario", scenario).stdout, "cross_device_reduce_1stage")


@host_only
@pytest.mark.parametrize("name", ["trace/job.0.et", "job_nccl.log"])
def test_no_output_replaces_a_file_of_a_job(linkmmu, scenario, name):
    path = scenario.parent / name
    before = path.read_bytes()
    assert names(linkmmu.refuses("run", "--scenario", scenario, "--timeline", path), path)
    assert path.read_bytes() == before


@host_only
def test_the_report_shows_the_step_and_what_was_passed_over(linkmmu, tmp_path):
    trace = shutil.copy(PROJECT / SAMPLES["kineto"], tmp_path / "<b>job.json")
    (tmp_path / "r.json").write_text(linkmmu("run", "--kineto", trace, "--json").stdout)
    linkmmu("report", tmp_path / "r.json", "--output", tmp_path / "r.html", backend=None)
    page = (tmp_path / "r.html").read_text()
    assert names(page, "Exposed communication", "310 µs", "48 µs", "cross_device_reduce_1stage")
    assert "<b>job" not in page and "&lt;b&gt;job" in page


@host_only
@pytest.mark.parametrize("row", REAL, ids=lambda row: row["trace"])
def test_real_traces_have_the_operations_that_another_parser_found(shared_inputs, linkmmu, row):
    def numbers(text):
        return {kind: int(number) for kind, number in (pair.split("=") for pair in text.split())}

    result = linkmmu.json("run", f"--{row['format']}", shared_inputs / "traces" / row["trace"],
                          "--set", "trace.element_bytes=1", "--set", "fabric.burst=1M")
    imported, sizes = result["imported"], numbers(row["first_rank_size_by_type"])
    assert counts(result) == numbers(row["first_rank_ops"])
    assert (imported["ranks"], imported["ranks_present"]) == (int(row["world_size"]),
                                                              int(row["ranks_present"]))
    # The table has one rank's share of an all-gather, in groups of any size.
    share = sizes.pop("allgather", 0)
    assert 2 * share <= imported["bytes"]["allgather"] <= imported["ranks"] * share
    assert {kind: imported["bytes"][kind] for kind in sizes} == sizes
    if row["format"] == "kineto":
        assert result["time_ns"] == approx(imported["measured_time_ns"], rel=0.15)
