# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""linkmmu report: what it reads, and which charts it chooses."""

import functools
import json
import os
import resource
import shutil
import signal
import subprocess

import pytest
from pages import lines_of, report_of, runs_of
from pytest import approx

pytestmark = pytest.mark.host_only

GRID = ("sweep", "alltoall", "--gpus", "8,16", "--size", "64K..256K", "--set", "walkers=1,100",
        "--set", "page_size=4K")
RUN = '{"format_version": 1, "slowdown": 1, "time_ns": 1, "ideal_time_ns": 1%s}\n'


@pytest.fixture(scope="module")
def grid(linkmmu):
    return linkmmu(*GRID, "--json").stdout


@pytest.fixture(scope="module")
def grid_csv(linkmmu):
    return linkmmu(*GRID, "--csv").stdout


@pytest.fixture(scope="module")
def old_page(linkmmu):
    return linkmmu("report", input=RUN % "", backend=None).stdout


@pytest.fixture
def report(linkmmu, tmp_path):
    return functools.partial(report_of, linkmmu, tmp_path)


def test_each_line_joins_runs_that_differ_in_its_axis_alone(report, grid):
    runs, page = runs_of(grid), report(input=grid)
    view, = page.charts["Slowdown by size"]
    assert len(view["data"]) == 4
    for line in view["data"]:
        joined = [runs[index] for index in line["customdata"]]
        name, = {f"{run['gpus']} GPUs, walkers={run['config']['walkers']}" for run in joined}
        assert line["name"] == name
        assert (line["x"], line["y"]) == ([2**16, 2**17, 2**18], [r["slowdown"] for r in joined])
    axis = view["layout"]["xaxis"]
    assert (axis["type"], axis["ticktext"]) == ("log", ["64 KiB", "128 KiB", "256 KiB"])
    assert f"{max(run['slowdown'] for run in runs):.3f}×" in view["caption"]
    assert len(page.charts["Slowdown by size and pod size"]) == 2


def test_runs_that_differ_in_two_things_at_once_get_bars(report, grid):
    runs = [run for run in runs_of(grid) if run["config"]["walkers"] == 1
            and run["size"] == run["gpus"] * 8192]
    view, = report(input=lines_of(runs)).charts["Slowdown"]
    assert view["layout"]["yaxis"]["ticktext"] == ["8 GPUs, 64 KiB", "16 GPUs, 128 KiB"]
    assert [1 + length for length in view["data"][0]["x"]] == approx([r["slowdown"] for r in runs])


def test_files_that_disagree_about_the_same_runs_stay_apart(report, grid, tmp_path):
    runs = [run for run in runs_of(grid) if (run["gpus"], run["config"]["walkers"]) == (8, 1)]
    (tmp_path / "old").write_text(lines_of(runs))
    (tmp_path / "new").write_text(lines_of({**run, "time_ns": 1} for run in runs))
    view, = report("old", "new", cwd=tmp_path).charts["Time by size"]
    assert [(line["name"], len(line["x"])) for line in view["data"]] == [("old", 3), ("new", 3)]


def test_csv_gives_the_charts_of_json_however_it_was_saved(report, grid, grid_csv, tmp_path):
    def plots(page):
        return {title: [view["data"] for view in views] for title, views in page.charts.items()}

    rows = grid_csv.replace(",", ";").replace("false", "FALSE").replace("\n", "\r\n").encode()
    expected = plots(report(input=grid))
    for head in b"\xef\xbb\xbf", b"Caf\xe9 sweep\r\n\r\n# 5 \xb5s\r\n":
        (tmp_path / "saved.csv").write_bytes(head + rows)
        assert plots(report(tmp_path / "saved.csv")) == expected


def test_the_fits_of_moe_are_not_named_for_a_collective(linkmmu, report):
    run = linkmmu("run", "allreduce", "--gpus", 8, "--size", "4K", "--preset", "h100", "--json")
    fits = report(input=run.stdout).text.partition("Fitted settings are in effect: ")[2]
    assert "nccl.efficiency" in fits and "moe.launch" not in fits


def test_no_result_in_a_traces_csv_passes_for_a_setting(linkmmu, report, project):
    rows = linkmmu("sweep", "--kineto", project / "tests/samples/job_kineto.json",
                   "--set", "l1.entries=0,32", "--csv").stdout
    assert "They differ in l1.entries." in report(input=rows).text


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", [
    RUN % ', "file": "café"', "format_version,slowdown,time_ns,ideal_time_ns,file\n1,1,1,1,é\n",
], ids=["json", "csv"])
def test_text_must_be_utf8(linkmmu, tmp_path, text, encoding):
    (tmp_path / "saved").write_text(text, encoding)
    message = linkmmu.refuses("report", "saved", backend=None, cwd=tmp_path)
    assert all(words in message for words in ("saved:", "text must be UTF-8", "iconv"))


def test_a_thousand_runs_are_all_drawn_and_no_chart_is_crowded(report):
    first = json.loads(RUN % "")
    runs = [{**first, "requested_size": 4096 << i % 10, "config": {"walkers": i // 10 % 10,
                                                                   "l1.mshrs": i // 100}}
            for i in range(1000)]
    views = report(input=lines_of(runs)).charts["Slowdown by size"]
    assert sorted(i for view in views for line in view["data"]
                  for i in line["customdata"]) == list(range(1000))
    assert max(len(view["data"]) for view in views) <= 8


def test_a_long_replay_is_reduced_but_keeps_its_spike(report):
    rows = [f"{i},l1_pending,{7777 if i == 12345 else 50 + i % 7}\n" for i in range(20000)]
    (view,), = report(input="time_ns,outcome,latency_ns\n" + "".join(rows)).charts.values()
    points, = view["data"]
    assert len(points["x"]) < 1000 and (12.345, 7777) in zip(points["x"], points["y"])
    assert "20,000 requests" in view["caption"]


@pytest.mark.parametrize("text, cause", [
    ("", "bad: there are no results"),
    (RUN % "" + '{"format_version": 1, "slo', "bad:2: Unterminated string"),
    ('{"format_version": 2}', "bad:1: format_version is 2"),
    ('{"slowdown": 1}', "bad:1: there is no format_version"),
    ('{"format_version": 1, "keys": []}', "bad:1: this is not a result of"),
    ('{"format_version": 1, "slowdown": 1}', "bad:1: the result has no field 'time_ns'"),
    (RUN % ', "gpus": "many"', "bad:1: gpus is 'many', not a number"),
    (RUN % ', "gpus": NaN', "bad:1: the number 'nan' is out of range"),
    (RUN % ', "time_ns": 2', "bad:1: an object has the same field twice"),
    ("[" * 100000, "bad:1: values are nested more than 8 deep"),
    ("{" + " " * 2**22, "bad:1: the line is longer than 4 MiB"),
    (RUN % "" * 20001, "bad:20001: a report holds up to 20,000 results"),
    ("\x7fELF\0", "bad:1: this is not text"),
    ("format_version,slowdown\n1\n", "bad:2: the row has 1 cells"),
    ("format_version;slowdown;time_ns;ideal_time_ns\n1;1,4;1;1\n", "bad:2: slowdown is '1,4'"),
    ("format_version,job_name,job_time_ns\n1,a b,1e999 1\n", "bad:2: the number 'inf' is out of"),
    ("format_version,job_name,job_time_ns\n1,a b,1\n", "bad:2: the job_ columns list different"),
    ("time_ns,outcome,latency_ns\n0,walk,soon\n", "bad:2: 'soon' is not a time in ns"),
    ("time_ns,outcome,latency_ns,format_version\n0,walk,1,2\n", "bad:2: format_version is 2, but"),
    ("time_ns;outcome;latency_ns\n0;walk;1.280\n", "bad:2: between semicolons, '1.280' could be"),
    ("format_version,slowdown\n#REF!,1\n", "bad:2: format_version is '#REF!'"),
], ids=lambda value: value[:24])
def test_bad_input_is_named_and_the_old_report_stays(linkmmu, old_page, tmp_path, text, cause):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    (tmp_path / "bad").write_text(text)
    (tmp_path / "old.html").write_text(old_page)
    assert cause in linkmmu.refuses("report", "bad", "-o", "old.html", backend=None, cwd=tmp_path,
                                    preexec_fn=limit_memory)
    assert (tmp_path / "old.html").read_text() == old_page
    assert sorted(os.listdir(tmp_path)) == ["bad", "old.html"]


def test_results_are_never_overwritten(linkmmu, tmp_path):
    results = tmp_path / "results"
    results.write_text(RUN % "")
    assert str(results) in linkmmu.refuses("report", results, "-o", results, backend=None)
    assert results.read_text() == RUN % ""


@pytest.mark.parametrize("variable, package", [("LINKMMU_PYTHON", "python3,"),
                                               ("LINKMMU_PLOTLY", "python3-plotly")])
def test_a_missing_package_is_named(linkmmu, tmp_path, variable, package):
    message = linkmmu.refuses("report", status=1, backend=None, input=RUN % "",
                              env={variable: str(tmp_path / "none")})
    assert f"install the package {package}" in message


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_redirection_is_appended_to_and_not_replaced(linkmmu, tmp_path, stream):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as opened:
        linkmmu("report", "-o", f"/dev/{stream}", input=RUN % "", backend=None, **{stream: opened})
    assert log.read_text().startswith("earlier\n<!DOCTYPE html>")


def test_it_waits_for_python_though_sigchld_came_ignored(linkmmu):
    page = linkmmu("report", input=RUN % "", backend=None,
                   preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert page.stdout.startswith("<!DOCTYPE html>")


def test_a_full_disk_is_a_failure(linkmmu):
    assert "No space left" in linkmmu.refuses("report", "-o", "/dev/full", status=1, backend=None,
                                              input=RUN % "")


def test_the_package_is_found_under_a_prefix(linkmmu, project, tmp_path):
    (tmp_path / "bin").mkdir()
    command = [shutil.copy(linkmmu.path, tmp_path / "bin"), "report"]
    how = {"input": RUN % "", "capture_output": True, "encoding": "utf-8"}
    assert "cannot find report/main.py" in subprocess.run(command, **how).stderr
    shutil.copytree(project / "userspace" / "report", tmp_path / "share" / "linkmmu" / "report")
    assert subprocess.run(command, **how).stdout.startswith("<!DOCTYPE html>")


@pytest.mark.host_only
@pytest.mark.parametrize("form", ["--json", "--csv"])
def test_tails_are_drawn_cold_and_steady_apart(linkmmu, tmp_path, form):
    words = ["sweep", "alltoall", "--gpus", 17, "--size", "256K,1M", "--iters", 2, "--set",
             "fabric.ber=1e-6"]
    runs = runs_of(linkmmu(*words, "--json").stdout)
    page = report_of(linkmmu, tmp_path, input=linkmmu(*words, form).stdout)
    for title, kind in ("Translation", "translation"), ("Round trip", "round_trip"):
        views = page.charts[f"{title}: tail latency"]
        for view, point in zip(views, ["p99", "p50", "p999", "max"], strict=True):
            assert {line["name"]: line["y"] for line in view["data"]} == {
                name: [run[state]["latency_ns"][kind][point] for run in runs]
                for name, state in (("cold", "first"), ("steady", "steady"))}
    words = " ".join(page.text.split())
    assert "1 MiB, steady 50 ns 50 ns 50 ns 50 ns" in words and "Added by misses" in words
    assert f" {runs[1]['counters']['link_replays']:,} " in words.partition("Replays")[2]
    assert ("times the mean load" in words) == (form == "--json")
    assert "They differ in size." in words


@pytest.mark.host_only
def test_results_without_tails_stand_beside_those_with(linkmmu, project, tmp_path):
    old = project / "tests" / "samples" / "results" / "sweep-1.csv"
    assert "tail latency" not in report_of(linkmmu, tmp_path, old).text.lower()
    run = linkmmu.alltoall(16, "1M")
    page = report_of(linkmmu, tmp_path, old, "-", input=lines_of([run]))
    view = page.charts["Translation: tail latency"][0]
    assert [line["y"] for line in view["data"]] == [
        [run["latency_ns"]["translation"]["p99"]]]


@pytest.mark.host_only
@pytest.mark.parametrize("form", ["--json", "--csv"])
def test_an_error_rate_is_an_amount_and_a_pool_is_not(linkmmu, tmp_path, form):
    page = report_of(linkmmu, tmp_path, input=linkmmu(
        "sweep", "random", "--gpus", 8, "--size", "1M", "--set", "random.count=8", "--set",
        "fabric.ber=1e-6,1e-9,2.5e-7", "--set", "random.pool=0,4,4-7", form).stdout)
    [view] = page.charts["Slowdown by fabric.ber"]
    assert {line["name"]: line["x"] for line in view["data"]} == {
        f"random.pool={pool}": [1e-9, 2.5e-7, 1e-6] for pool in ("0", "4", "4-7")}
