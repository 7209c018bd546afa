# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The lists of a sweep, its formats and its shards."""

import itertools
import re
import shutil
import subprocess

import pytest

from sweeps import MOE, SMALL, csv_rows, json_rows

host_only = pytest.mark.host_only


@pytest.mark.heavy
def test_each_row_is_what_run_prints(linkmmu):
    lists = ["--gpus", "5,8", "--size", "64K", "--set", "page_size=4K,2M", "--json"]
    expected = [linkmmu("run", "alltoall", "--gpus", gpus, "--size", "64K", "--set",
                        f"page_size={page}", "--json", backend="local").stdout
                for gpus in (5, 8) for page in ("4K", "2M")]
    expected = "".join(expected).replace('"local"', f'"{linkmmu.backend}"')
    assert linkmmu("sweep", "alltoall", *lists).stdout == expected


@host_only
def test_ranges_double_up_to_their_end_and_repeats_count_once(linkmmu):
    rows = json_rows(linkmmu("sweep", "alltoall", "--gpus", "2..7", "--size", "3K, 1K..1536,1024",
                             "--compute", "0,2us..3us", "--set", "walkers=3..6", "--json").stdout)
    assert [(row["gpus"], row["requested_size"], row["compute_ns"], row["config"]["walkers"])
            for row in rows] == list(itertools.product([2, 4, 7], [3072, 1024, 1536],
                                                       [0, 2000, 3000], [3, 6]))


@host_only
def test_each_workload_gets_the_options_that_it_takes(linkmmu):
    rows = csv_rows(linkmmu("sweep", "alltoall,allreduce", "--gpus", 8, "--size", "4K", "--algo",
                            "ring,tree", "--preset", "paper,h100", "--csv").stdout)
    assert [(row["workload"], row["preset"], row["algo"]) for row in rows] == [
        ("alltoall", "paper", ""), ("alltoall", "h100", ""),
        *itertools.product(["allreduce"], ["paper", "h100"], ["ring", "tree"])]


@host_only
@pytest.mark.parametrize("words, message", [
    ("--gpus 8,1", "--gpus"),
    ("--size 1M,2Q", "'2Q'"),
    ("--size 1M,,2M", "a value is missing"),
    ("--size 4M..1M", "runs backwards"),
    ("--compute 0..4us", "cannot start at 0"),
    ("--warm none,prefech", "did you mean 'prefetch'"),
    ("--algo ring,trea", "trea"),
    ("--preset paper,h10", "h10"),
    ("--set l2.policy=lru,lur", "lur"),
    ("--set walkers=1,2 --set walkers=4", "set twice"),
    ("--set l2.entries=3,5", "does not divide"),
    ("--size 1..1T --set seed=1..1000000000000 --set walkers=1..64 --iters 1..512", "limit"),
    ("--shard 0/4", "from 1 to 4"),
    ("--shard 3", "K/N"),
    ("--json", "two formats"),
    ("-b 8", "-b stands for --size"),
    ("-e", "-e needs a value"),
])
def test_bad_input_is_refused_before_anything_runs(linkmmu, tmp_path, words, message):
    out = tmp_path / "out"
    assert message in linkmmu.refuses("sweep", "allreduce", "--gpus", 8, "--size", "4K", "--csv",
                                      "-o", out, *words.split(), backend=None)
    assert not out.exists()


@host_only
def test_a_workload_cannot_come_from_a_pipe(linkmmu):
    assert "only once" in linkmmu.refuses("sweep", "--msccl", "/dev/stdin", "--size", "1M,2M",
                                          input="")


@host_only
def test_the_table_has_the_lists_and_the_results(linkmmu):
    head, *lines = linkmmu("sweep", "alltoall", "--gpus", 16, "--size", "1M", "--set",
                           "fabric.ordered=true,false", "--set", "seed=2").stdout.splitlines()
    assert head.split()[:4] == ["gpus", "size", "fabric.ordered", "time/us"]
    for line, ordered in zip(lines, ["true", "false"], strict=True):
        run = linkmmu.alltoall(16, "1M", f"fabric.ordered={ordered}")
        figures = run["time_ns"] / 1000, run["ideal_time_ns"] / 1000, run["slowdown"]
        assert line.split()[:6] == ["16", "1M", ordered, *(f"{figure:.3f}" for figure in figures)]


@host_only
def test_tails_costs_and_replays_are_those_of_run(linkmmu):
    words = ["alltoall", "--gpus", 17, "--size", "1M", "--iters", 2, "--set", "fabric.ber=1e-6"]
    run, [cells] = linkmmu.json("run", *words), csv_rows(linkmmu("sweep", *words, "--csv").stdout)
    for prefix, part in ("", run), ("first_", run["first"]), ("steady_", run["steady"]):
        expected = {f"{kind}_{point}_ns": value for kind, tail in part["latency_ns"].items()
                    for point, value in tail.items()}
        expected |= {"hit_cost_ns": part["translation_cost_ns"]["hits"],
                     "miss_cost_ns": part["translation_cost_ns"]["misses"]}
        assert {name: float(cells[prefix + name]) for name in expected} == expected
    assert int(cells["link_replays"]) == run["counters"]["link_replays"] > 0
    assert (cells["first_translation_max_ns"], cells["steady_translation_max_ns"]) == ("1280", "50")

    head, line = linkmmu("sweep", *words).stdout.split("  (size")[0].splitlines()
    assert head.split()[-3:] == ["p99", "p99.9", "max"] and len(head) == len(line)
    assert line.split()[-8:] == [f"{value:.0f}" for tail in run["latency_ns"].values()
                                 for value in tail.values()]


def states(run):
    return [f"{figure:.3f}" for state in (run["first"], run["steady"])
            for figure in (state["time_ns"] / 1000, state["slowdown"])]


@host_only
@pytest.mark.parametrize("words", [[*MOE, "--tokens", 1], [*SMALL[1:-1], "4K", "--iters", 3],
                                   [*SMALL[1:-1], "4K", "--warmup", 1]])
def test_the_table_has_cold_and_steady_apart(linkmmu, words):
    head, line = linkmmu("sweep", *words).stdout.splitlines()
    assert head.split()[-12:-8] == ["cold/us", "slowdown", "steady/us", "slowdown"]
    assert line.split()[-12:-8] == states(linkmmu.json("run", *words))


@host_only
def test_a_single_iteration_among_several_is_cold(linkmmu):
    _, once, twice = linkmmu(*SMALL[:-1], "4K", "--iters", "1,2").stdout.splitlines()
    assert once.split()[-12:-8] == [*twice.split()[-12:-10], "-", "-"]


@host_only
def test_cold_and_steady_stand_below_the_table_of_nccl_tests(linkmmu):
    last = linkmmu("sweep", "alltoall", "-g", 8, "-b", "4K", "-e", "4K", "-n", 2).stdout.split(
        "\n#")[-1]
    run = linkmmu.alltoall(8, "4K", "", "--iters", 2)
    assert re.findall(r"\d+\.\d+", last) == states(run)


@host_only
@pytest.mark.parametrize("form", ["--size 4K,8K", "--size 4K,8K --csv", "--size 4K,8K --json",
                                  "-b 4K -e 8K -f 2"])
def test_more_gpus_than_the_system_has_are_noted_once(linkmmu, form):
    words = ["sweep", "alltoall", "--preset", "h100", *form.split(), "--gpus"]
    assert linkmmu(*words, 8).stderr == ""
    [note] = linkmmu(*words, "8,9").stderr.splitlines()
    assert "max_gpus" in note and re.findall(r"\d+", note) == ["8", "9"]


@host_only
def test_each_row_says_whether_it_exceeds_max_gpus(linkmmu, tmp_path):
    words = ["sweep", "alltoall", "--preset", "h100", "--gpus", "8,9", "--size", "9K"]
    assert ["max_gpus" in line for line in linkmmu(*words).stdout.splitlines()[1:]] == [False, True]
    assert [row["exceeds_max_gpus"] for row in json_rows(linkmmu(*words, "--json").stdout)] == [
        False, True]
    out = tmp_path / "out.csv"
    linkmmu(*words, "-o", out)
    assert [row["exceeds_max_gpus"] for row in csv_rows(out.read_text())] == ["false", "true"]
    assert "max_gpus" in linkmmu(*words, "-o", out, "--resume").stderr


@host_only
def test_every_result_has_the_models_version(linkmmu):
    point = "alltoall --gpus 5 --size 5K"
    for command in (f"run {point}", f"sweep {point}", f"size {point}",
                    "replay tests/samples/trace-1.csv"):
        assert linkmmu.json(*command.split())["model_version"] == 2


@host_only
def test_a_digest_is_the_fnv1a_of_the_file(linkmmu, project):
    def fnv1a(path):
        value = 14695981039346656037
        for byte in (project / path).read_bytes():
            value = (value ^ byte) * 1099511628211 % 2 ** 64
        return f"fnv1a:{value:016x}"

    def digests(*words, **how):
        run = linkmmu.json(*words, **how)
        return {name: run[name] for name in run if name.endswith("_digest")}

    matrix, routing = "tests/samples/matrix.txt", "tests/samples/moe_counts.csv"
    assert digests("run", "--matrix", matrix, "--scale", "1K") == {"file_digest": fnv1a(matrix)}
    assert digests("sweep", *MOE, "--tokens", 1, "--routing", routing) == {
        "model_digest": fnv1a(MOE[2]), "routing_digest": fnv1a(routing)}
    assert digests("run", "--matrix", "/dev/stdin", input="0 64\n64 0\n") == {}


@host_only
def test_the_csv_agrees_with_the_json(linkmmu):
    words = ["sweep", *MOE, "--tokens", 4, "--routing", "zipf", "--compute", "1us", "--verify"]
    [cells], run = csv_rows(linkmmu(*words, "--csv").stdout), linkmmu.json(*words)
    fields = {**run, **run["config"], **run["outcomes"], "tokens": 4, "routing": "zipf",
              "translation_ns": run["round_trip_ns"]["translation"],
              "steady_time_ns": run["steady"]["time_ns"], "fitted": " ".join(run["fitted"]),
              "first_ideal_time_ns": run["first"]["ideal_time_ns"],
              "first_walk": run["first"]["outcomes"]["walk"]}
    assert set(run["config"]) < set(cells)
    for name in set(cells) & set(fields):
        assert cells[name].lower() == str(fields[name]).lower().removesuffix(".0"), name


@host_only
def test_each_column_holds_the_field_that_is_listed_for_it(linkmmu):
    words = ["sweep", "allreduce", "--gpus", 16, "--size", "4K", "--preset", "h100-ib", "-n", 2]
    [cells], run = csv_rows(linkmmu(*words, "--csv").stdout), linkmmu.json(*words)
    listed = dict(map(str.split, linkmmu("sweep", "--columns").stdout.splitlines()))
    assert list(listed) == list(cells)
    for column, field in listed.items():
        value = run
        for name in field.split(".", 1 if field.startswith("config.") else -1):
            value = value.get(name, {})
        text = " ".join(value) if isinstance(value, (list, dict)) else str(value)
        assert cells[column].lower() == text.lower().removesuffix(".0"), column


@host_only
def test_a_file_name_stays_one_inert_cell(linkmmu, project, tmp_path):
    name = '=1+1,"a";\nb.xml'
    shutil.copy(project / "tests/samples/alltoall_direct.xml", tmp_path / name)
    words = ["sweep", "--msccl", name, "--size", "4K", "-o", "out.csv", "--resume"]
    linkmmu(*words, cwd=tmp_path)
    assert "0 to run" in linkmmu(*words, cwd=tmp_path).stderr
    [row] = csv_rows((tmp_path / "out.csv").read_text())
    assert row["file"] == '\'=1+1,"a";\\x0ab.xml'


@host_only
def test_shards_under_gnu_parallel_equal_the_whole(linkmmu, tmp_path):
    words = ["sweep", "alltoall", "--gpus", "4,8", "--size", "1M..16M", "--set", "walkers=1,2,3"]
    subprocess.run(["parallel", "--will-cite", "--quote", linkmmu.path, *words, "--shard", "{}/3",
                    "-o", "part{}.csv", "--backend", "local", ":::", "1", "2", "3"],
                   cwd=tmp_path, check=True)
    joined = subprocess.check_output("awk 'NR == 1 || FNR > 1' part*.csv", shell=True,
                                     cwd=tmp_path, text=True)
    assert sorted(joined.splitlines()) == sorted(linkmmu(*words, "--csv").stdout.splitlines())


@host_only
def test_the_manuals_slurm_script_makes_the_whole_and_can_be_submitted_again(linkmmu, project,
                                                                             tmp_path):
    page = (project / "Documentation" / "sweeps.rst").read_text()
    script = page[page.index("#!/bin/sh"):].split("\n\n")[0]
    assert "--array=1-16 " in script
    script = script.replace("8..64 --size 1M..4G", "5,8 --size 1K..64K --backend local")
    for task in [*range(1, 17), 1, 16]:
        subprocess.run(["/bin/sh", "-c", script], cwd=tmp_path, check=True, env={
            "PATH": linkmmu.path.parent, "SLURM_CPUS_PER_TASK": "4",
            "SLURM_ARRAY_TASK_ID": str(task)})
    rows = [row for part in tmp_path.glob("part*.csv") for row in part.read_text().splitlines()[1:]]
    whole = linkmmu("sweep", "alltoall", "--gpus", "5,8", "--size", "1K..64K", "--csv").stdout
    assert sorted(rows) == sorted(whole.splitlines()[1:])


@host_only
def test_shards_are_balanced_by_bytes_and_may_be_empty(linkmmu):
    words = ["sweep", "alltoall", "--gpus", 2, "--size", "4M..32M", "--json", "--shard"]
    sizes = [[row["size"] >> 20 for row in json_rows(linkmmu(*words, part).stdout)]
             for part in ("1/2", "2/2", "5/5")]
    assert sizes == [[32], [4, 8, 16], []]


@host_only
def test_there_is_no_progress_off_a_terminal(linkmmu):
    assert linkmmu(*SMALL).stderr == ""
