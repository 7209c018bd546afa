# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A reduced study: its verdicts follow from its results, and its report leaves nothing out."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from pages import Page

pytestmark = pytest.mark.host_only

YES, FIT, NO = "reproduced", "fitted", "not reproduced"


def study(project, *args, status=0):
    result = subprocess.run([project / "scripts" / "study", *args], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def runs_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def alter(path, change):
    path.write_text("".join(json.dumps({**run, **change(run)}) + "\n" for run in runs_in(path)))


@pytest.fixture(scope="module")
def directory(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("a study's")
    study(project, "--local", "--quick", path)
    return path


@pytest.fixture
def copy(directory, tmp_path):
    return shutil.copytree(directory, tmp_path / "copy", ignore=shutil.ignore_patterns("*.html"))


def test_the_verdicts_are_those_in_the_manual(directory, project):
    manual = (project / "Documentation" / "comparison.rst").read_text()
    stated = [line.rpartition("  ")[2] for line in manual.splitlines()
              if line.rpartition("  ")[2] in (YES, FIT, NO)]
    assert Page(directory / "report.html").verdicts == stated
    assert stated == [FIT, FIT, YES, FIT, NO, YES, YES, YES, NO]


def test_other_results_give_other_verdicts(project, copy):
    def double_working_sets(run):
        for case in run["sizing"]["cases"]:
            case["working_set_pages"]["gpu"] *= 2
        return run

    alter(copy / "grid.jsonl", lambda run: {
        "slowdown": 1.4, "translation_share": 0.1,
        "round_trip_ns": {**run["round_trip_ns"], "ordered_wait": 0}})
    alter(copy / "grid-unfitted.jsonl", lambda run: {
        "slowdown": 1.4, "outcomes": {**run["outcomes"], "walk": run["requests"]}})
    alter(copy / "pages.jsonl", double_working_sets)
    alter(copy / "l2.jsonl", lambda run: {"time_ns": 1000 + 1000 // run["config"]["l2.entries"]})
    study(project, "--report-only", copy)
    assert Page(copy / "report.html").verdicts == [YES, NO, NO, NO, YES, FIT, NO, NO, FIT]


def test_the_wait_behind_misses_is_charted_and_judged(directory):
    page = Page(directory / "report.html")
    trips = [run["round_trip_ns"] for run in runs_in(directory / "grid.jsonl") if run["gpus"] == 16]
    view, = page.charts["Translation's share of a round trip by size"]
    with_wait, alone, unfitted = view["data"]
    for line, parts in (with_wait, ["translation", "ordered_wait"]), (alone, ["translation"]):
        assert line["y"] == pytest.approx(
            [100 * sum(trip[part] for part in parts) / sum(trip.values()) for trip in trips],
            abs=0.001)
    assert alone["y"][-1] < 5 and unfitted["y"][-1] < 5 and with_wait["y"][-1] > 30
    assert re.search(rf"towards zero[\w ]+{NO} +{with_wait['y'][-1]:.1f}%", page.text)


def test_no_verdict_comes_of_missing_or_fitted_runs(project, copy):
    alter(copy / "l2.jsonl", lambda run: {"config": {**run["config"], "l2.entries": 32768}})
    assert "l2.jsonl: there is no run with l2.entries=32" in study(
        project, "--report-only", copy, status=2).stderr
    shutil.copy(copy / "grid.jsonl", copy / "grid-unfitted.jsonl")
    assert "should have nothing fitted" in study(project, "--report-only", copy, status=2).stderr
    assert not (copy / "report.html").exists()


def test_every_collective_is_shown_on_every_preset_that_can_run_it(linkmmu, directory, project):
    presets = sorted(path.stem for path in (project / "userspace" / "presets").glob("*.ini"))
    configs = {name: linkmmu.alltoall(2, "1K", "", "--preset", name)["config"] for name in presets}
    unable = {("allreduce, switch", name) for name in presets
              if not configs[name]["fabric.switch_sums"]}
    unable |= {(f"{workload}, auto", name) for name in presets if configs[name]["runtime"] == "none"
               for workload in ("allreduce", "allgather", "reducescatter", "broadcast")}
    maps = [views[0] for title, views in Page(directory / "report.html").charts.items()
            if "launch cost" in title]
    assert len(maps) == 4 and len({str(view["data"][0]["z"]) for view in maps}) == 4
    for view in maps:
        assert sorted(view["layout"]["xaxis"]["ticktext"]) == presets
        assert {"alltoall", "allreduce, ring", "allreduce, switch", "allgather, direct",
                "sendrecv", "random"} < set(view["layout"]["yaxis"]["ticktext"])
        assert unable == {
            (row, column) for row, cells in zip(view["layout"]["yaxis"]["ticktext"],
                                                view["data"][0]["z"])
            for column, cell in zip(view["layout"]["xaxis"]["ticktext"], cells) if not cell}


def test_the_readmes_figure_has_the_studys_values(directory, project):
    def cells(path):
        texts = ElementTree.parse(path).findall("{*}text")
        return {text.text for text in texts if text.text.replace(".", "").isdigit()}

    values = {f"{run['slowdown']:.3f}" for run in runs_in(directory / "grid.jsonl")}
    assert values == cells(directory / "slowdown.svg")
    assert values < cells(project / "Documentation" / "slowdown.svg")


def test_when_translation_matters_follows_from_the_runs(directory):
    page = Page(directory / "report.html")
    for run in runs_in(directory / "scenarios.jsonl"):
        assert all(f"{job['steady']['slowdown']:.3f}" in page.text for job in run["jobs"])
    view, = page.charts["A mixture of experts by registrations a second on each GPU"]
    runs = runs_in(directory / "registrations.jsonl")
    rare, frequent = (run["steady"]["slowdown"] for run in runs if run["warm"] == "none")
    assert view["data"][0]["y"] == pytest.approx([rare, frequent], abs=1e-3)
    assert rare < 1.05 < frequent and "over 5% from 100000 on" in view["caption"]
