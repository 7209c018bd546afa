# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""In a report, every number stands under its own settings, iteration, inputs and model version."""

import functools
import json

import pytest
from pages import lines_of, report_of, runs_of
from pytest import approx

pytestmark = pytest.mark.host_only

SMALL = ("alltoall", "--gpus", 8, "--size", "64K,128K")
FORMATS = pytest.mark.parametrize("form", ["--json", "--csv"])


@pytest.fixture
def report(linkmmu, tmp_path):
    return functools.partial(report_of, linkmmu, tmp_path)


def lines_in(page, title):
    view, = page.charts[title]
    return {line["name"].replace("<br>", " "): line["y"] for line in view["data"]}


@FORMATS
def test_a_preset_is_named_with_the_keys_that_depart_from_it(linkmmu, report, form):
    rows = "".join(linkmmu("sweep", *SMALL, "--preset", *how, form).stdout
                   for how in (["a100"], ["h100", "--set", "walkers=4"]))
    assert list(lines_in(report(input=rows), "Time by size")) == [
        "preset=a100, walkers=100", "preset=h100, walkers=4"]

    # That is the paper's own number, and a change to h100 alone.
    rows = linkmmu("sweep", *SMALL, "--preset", "paper,h100", "--set", "stations=16", form).stdout
    assert list(lines_in(report(input=rows), "Time by size")) == [
        "preset=paper, stations=16", "preset=h100, stations=16"]


def test_a_chart_of_some_runs_says_what_those_share(linkmmu, report):
    rows = "".join(linkmmu("sweep", *SMALL, *how, "--json").stdout
                   for how in ([], ["--warm", "prefetch", "--set", "page_size=4K"]))
    shared = report(input=rows).shared
    assert "page_size" not in shared["Slowdown by size"]
    assert "page_size=4K" in shared["What becomes of translations made ahead"]


def test_a_stored_result_shows_where_its_preset_has_changed_since(linkmmu, report, project):
    stored = (project / "tests/samples/results/sweep-1.csv").read_text()
    today = linkmmu.alltoall(8, "1K", "", "--preset", "h100")["config"]["l2.entries"]
    for entries in 512, today:
        text = report(input=stored.replace(",512,2,100ns,", f",{entries},2,100ns,")).text
        assert f"l2.entries={entries}" in text and "walkers" not in text
    rows = linkmmu("sweep", *SMALL, "--preset", "h100", "--csv").stdout
    assert "l2.entries" not in report(input=rows).text


def test_a_stored_csv_has_the_fits_of_its_own_time(linkmmu, report, project):
    stored = (project / "tests/samples/results/sweep-1.csv").read_text()
    today = linkmmu.alltoall(8, "1K", "", "--preset", "h100")["config"]["fabric.launch"]
    for launch, is_fitted in ("7400ns", True), (today, False):
        text = report(input=stored.replace(",7400ns,", f",{launch},")).text
        assert f"fabric.launch={launch}" in text
        assert ("fabric.launch, fabric.link_latency" in text) == is_fitted


@FORMATS
def test_cold_and_steady_are_both_shown_and_their_mean_is_not(linkmmu, report, form):
    sweep = ("sweep", *SMALL, "--iters", 2)
    runs = runs_of(linkmmu(*sweep, "--json").stdout)
    page = report(input=linkmmu(*sweep, form).stdout)
    for title, of in (("Slowdown by size", lambda run, part: part["slowdown"]),
                      ("Time by size", lambda run, part: part["time_ns"] / 1000),
                      ("Bus bandwidth by size",
                       lambda run, part: run["size"] * 7 / 8 / part["time_ns"])):
        assert lines_in(page, title) == {
            name: approx([of(run, run[part]) for run in runs])
            for name, part in (("cold", "first"), ("steady", "steady"))}
    for run in runs:
        assert all(f"{run[part]['slowdown']:.3f}×" in page.text for part in ("first", "steady"))
        assert f"{run['slowdown']:.3f}×" not in page.text
    assert "cold and steady together" in page.shared["Where a request's round trip goes"]


def test_outcomes_and_heat_maps_are_of_one_iteration(linkmmu, report):
    rows = linkmmu("sweep", *SMALL, "--set", "walkers=1,2", "--warmup", 1, "--json").stdout
    runs, page = runs_of(rows), report(input=rows)
    for name, part in ("Cold", "first"), ("Steady", "steady"):
        view, = page.charts[f"{name} slowdown by size and walkers"]
        assert sorted(sum(view["data"][0]["z"], [])) == sorted(r[part]["slowdown"] for r in runs)
    view = page.charts["What becomes of each request"][0]
    assert view["layout"]["yaxis"]["ticktext"][:2] == ["64 KiB, cold", "64 KiB, steady"]
    assert view["data"][0]["x"][:2] == [0, 100]  # hits in the L1
    assert page.shared["Where a request's round trip goes"].endswith(", steady")


def test_model_versions_are_never_one_line(linkmmu, report):
    runs = runs_of(linkmmu("sweep", *SMALL[:-1], "64K..512K", "--json").stdout)
    for run in runs[:2]:
        del run["model_version"]
    page = report(input=lines_of(runs))
    assert lines_in(page, "Slowdown by size") == {
        "model_version=1": [run["slowdown"] for run in runs[:2]],
        f"model_version={runs[2]['model_version']}": [run["slowdown"] for run in runs[2:]]}
    assert "corrected" in page.text and "corrected" not in report(input=lines_of(runs[2:])).text


@FORMATS
@pytest.mark.parametrize("name, contents, workload", [
    ("007", ["0 4096\n1024 0\n", "0 1024\n4096 0\n"], ["--matrix"]),
    ("model.json", [json.dumps({"num_hidden_layers": layers, "hidden_size": 64, "num_experts": 4,
                                "num_experts_per_tok": 2}) for layers in (1, 2)],
     ["moe", "--tokens", 2, "--gpus", 2, "--steps", 1, "--model"]),
], ids=["matrix", "model"])
def test_an_edited_input_starts_another_line(linkmmu, report, tmp_path, form, name, contents,
                                             workload):
    rows = []
    for text, walkers in zip(contents, ("1,2", "4,8")):
        (tmp_path / name).write_text(text)
        rows.append(linkmmu("sweep", *workload, name, "--set", f"walkers={walkers}", form,
                            cwd=tmp_path).stdout)
    page = report(input="".join(rows))
    view, = page.charts["Slowdown by walkers"]
    assert [line["x"] for line in view["data"]] == [[1, 2], [4, 8]]
    assert "different contents" in page.text and name in page.shared["Slowdown by walkers"]
    assert "fnv1a" not in report(input=rows[0]).text


def test_a_run_that_was_tuned_from_outside_joins_no_other(linkmmu, report):
    runs = runs_of(linkmmu("sweep", *SMALL[:-1], "64K..256K", "--json").stdout)
    runs[1]["outside_changes"] = 3
    assert len(lines_in(report(input=lines_of(runs)), "Time by size")["outside_changes=3"]) == 1


@FORMATS
def test_only_an_approximate_run_is_called_rough(linkmmu, report, form):
    for size, is_rough in ("9M", False), ("9G", True):
        rows = linkmmu("sweep", "allreduce", "--algo", "switch", "--gpus", 8, "--size", size,
                       "--preset", "h100", form).stdout
        assert ("only rough" in report(input=rows).text) == is_rough


def test_sizes_that_nearly_agree_have_labels_that_do_not(linkmmu, report):
    rows = linkmmu("sweep", *SMALL[:-1], "1M,1048584,1536K", "--json").stdout
    view, = report(input=rows).charts["Time by size"]
    assert view["layout"]["xaxis"]["ticktext"] == ["1 MiB", "1,048,584 B", "1.5 MiB"]


@FORMATS
def test_a_pod_beyond_max_gpus_is_marked(linkmmu, report, form):
    rows = linkmmu("sweep", "alltoall", "--gpus", "8,16", "--size", "64K", "--preset", "h100",
                   form).stdout
    page = report(input=rows)
    assert "16 GPUs exceeds max_gpus=8" in page.text and "8 GPUs exceeds" not in page.text
    line, = page.charts["Slowdown by pod size"][0]["data"]
    assert ["max_gpus" in text for text in line["hovertext"]] == [False, True]


@FORMATS
def test_empty_seats_count_towards_max_gpus(linkmmu, report, form):
    rows = linkmmu("sweep", "alltoall", "--gpus", 4, "--size", "4K", "--preset", "h100", "--iters",
                   2, "--set", "ranks=packed,0-1/8-9", form).stdout
    page = report(input=rows)
    assert "4 GPUs, ranks=0-1/8-9 exceeds max_gpus=8." in page.text
    bars, = page.charts["Slowdown"][0]["data"]
    assert ["max_gpus" in text for text in bars["hovertext"]] == [False, False, True, True]


def test_an_axis_has_the_unit_of_its_key(linkmmu, report):
    rows = linkmmu("sweep", "random", "--gpus", 2, "--size", "4K", "--set", "random.count=1,2",
                   "--set", "random.access=64,128", "--set", "net.oversubscription=1,2", "--json")
    charts = report(input=rows.stdout).charts
    for key, unit in (("random.count", "count"), ("random.access", "bytes"),
                      ("net.oversubscription", "factor")):
        view, = charts[f"Slowdown by {key}"]
        assert view["layout"]["xaxis"]["title"]["text"] == f"{key} ({unit})"
