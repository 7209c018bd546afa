# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Jobs that share a pod. Plain runs and arithmetic are the oracles."""

import csv
import json
import shlex
import shutil

import pytest
from conftest import names
from pages import Page

host_only = pytest.mark.host_only

CHAT = "[chat]\nrun = alltoall --size 16K --iters 6 --compute 30us\ngpus = 0-5\n"
NOISE = ("[noise]\nrun = random --size 64G --set random.count=64 --compute 3us\ngpus = {}\n"
         "loop = true\n")
SMALL_TLBS = ["--set", "l1.entries=2", "--set", "l2.entries=16", "--set", "node_gpus=1"]


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "jobs.ini").write_text(text)
        return tmp_path / "jobs.ini"
    return save


@pytest.fixture
def scenario(linkmmu, save):
    """The result, with its jobs under their names too."""
    def scenario(text, *args, **how):
        run = linkmmu.json("run", "--scenario", save(text), *args, **how)
        return run | {job["name"]: job for job in run["jobs"]}
    return scenario


@pytest.mark.parametrize("words", [
    "alltoall --size 64K",
    "allreduce --size 64K --iters 3 --warmup 1 --warm pretranslate --compute 1us",
    "random --size 4G --iters 2 --set random.op=read --set random.count=32",
    "moe --model '{}/tests/samples/moe_config.json' --tokens 2 --steps 3",
])
def test_one_job_is_a_plain_run(linkmmu, scenario, project, words):
    words = words.format(project)
    plain = linkmmu.json("run", *shlex.split(words), "--gpus", 8)
    job = scenario(f"[job]\nrun = {words}\ngpus = 0-7")["job"]
    for field in "time_ns", "ideal_time_ns", "slowdown", "outcomes", "latency_ns", "bytes_sent":
        assert job[field] == plain[field], field
    assert job["alone_time_ns"] == plain["time_ns"]


@host_only
def test_jobs_on_other_gpus_do_not_notice_each_other(scenario):
    run = scenario(CHAT + NOISE.format("6-11"), *SMALL_TLBS)
    assert run["chat"]["time_ns"] == run["chat"]["alone_time_ns"]
    assert run["chat"]["outcomes"]["walk"] == 6
    assert [(pair["by"], pair["of"]) for pair in run["evictions"]] == [("noise", "noise")]


def test_a_neighbour_keeps_a_job_cold(scenario):
    run = scenario(CHAT + NOISE.format("0-5"), *SMALL_TLBS)
    chat, noise = run["chat"], run["noise"]
    assert chat["outcomes"]["walk"] == 6 * 6
    assert chat["steady"]["alone_time_ns"] == chat["steady"]["alone_ideal_time_ns"] + 50
    assert chat["steady"]["time_ns"] > chat["steady"]["ideal_time_ns"] + 400
    assert run["outcomes"] == {name: count + noise["outcomes"][name]
                               for name, count in chat["outcomes"].items()}


@pytest.mark.heavy
@pytest.mark.parametrize("args", [
    "", "--set layout=per-source --set l2.policy=random --warm prefetch --iters 2 --warmup 1",
    pytest.param("--set domain_gpus=3 --set nic.l1.entries=8", marks=host_only),
])
def test_every_eviction_is_laid_at_a_jobs_door(scenario, args):
    run = scenario(NOISE.format("0-5") + CHAT, *SMALL_TLBS, *args.split())
    pairs = {(pair["by"], pair["of"]): pair for pair in run["evictions"]}
    for level in "l1", "l2":
        assert sum(pair[level] for pair in pairs.values()) == run["counters"][f"{level}_evictions"]
    assert pairs["noise", "chat"]["l2"] > 0
    if not args:
        # The chat has one page on each GPU, and loses it after each step but perhaps the last.
        assert 5 * 6 <= pairs["noise", "chat"]["l2"] <= 6 * 6 == pairs["chat", "noise"]["l2"]
        assert ("chat", "chat") not in pairs


@host_only
def test_two_jobs_share_a_link_and_have_buffers_of_their_own(scenario):
    job = "run = sendrecv --size 8M --set collective.channels=1\ngpus = 0,4\n"
    run = scenario(f"[a]\n{job}[b]\n{job}")
    wire_ns = (8 << 20) / 100
    for one in run["jobs"]:
        assert one["alone_time_ns"] == pytest.approx(wire_ns, rel=0.05)
        assert one["time_ns"] == pytest.approx(2 * wire_ns, rel=0.05)
        assert one["outcomes"]["walk"] == 2 * 4


@host_only
def test_after_and_loop_set_the_order(scenario):
    once = "run = alltoall --size 16K --compute {}us\ngpus = 0-5\n"
    run = scenario(f"[c]\n{once.format(5)}after = a, B\n[a]\n{once.format(10)}"
                   f"[b]\n{once.format(40)}{NOISE.format('6-11')}")
    a, b, c, noise = (run[name] for name in ("a", "b", "c", "noise"))
    assert [job["name"] for job in run["jobs"]] == ["c", "a", "b", "noise"]
    assert a["start_ns"] == b["start_ns"] == 0 and a["end_ns"] < b["end_ns"] == c["start_ns"]
    assert run["time_ns"] == pytest.approx(45_000 + b["time_ns"] + c["time_ns"])
    lap_ns = 3000 + noise["time_ns"]
    assert noise["end_ns"] == pytest.approx(noise["iters"] * lap_ns, abs=0.1)
    assert noise["end_ns"] - 1.2 * lap_ns < run["time_ns"] <= noise["end_ns"]


@host_only
@pytest.mark.parametrize("keys, copies", [
    ("gpus = 2-7\ngroup = 3", [[2, 3, 4], [5, 6, 7]]),
    ("gpus = 0-7\ngroup = 2\nstride = 2", [[0, 2], [1, 3], [4, 6], [5, 7]]),
    ("gpus = 0-5\nstride = 2", [[0, 2, 4], [1, 3, 5]]),
    ("gpus = 6-7, 1", [[6, 7, 1]]),
])
def test_copies_send_among_their_own_gpus(scenario, tmp_path, keys, copies):
    run = scenario(f'[a "b"]\nrun = sendrecv --size 256\n{keys}', "--timeline", tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    gpus = {one["pid"]: int(one["args"]["name"][4:]) for one in events
            if one["name"] == "process_name"}
    assert run["jobs"][0]["copies"] == copies
    assert sorted((one["args"]["source"], gpus[one["pid"]], one["args"]["job"]) for one in events
                  if one.get("cat") == "transfer") == sorted(
        (*pair, 'a "b"') for copy in copies for pair in zip(copy, copy[1:] + copy[:1]))


CROWD = """
[ring]
run = allreduce --size 24K --iters 3
gpus = 0-5
[sum]
run = allreduce --algo switch --size 4K --iters 2 --compute 1us
gpus = 5,2,0
[reads]
run = random --size 1G --compute 300ns
random.op = read
random.count = 16
gpus = 1-4
loop = true
[writes]
run = random --size 1G --iters 4 --set random.count=16
gpus = 0-3
"""
CROWDED = ["--set", "node_gpus=2", "--set", "fabric.switch_sums=true"]


@pytest.mark.parametrize("args", [
    "", "--warm prefetch --set fabric.route=address", "--warm pretranslate --set flush_on_map=true",
    pytest.param("--warm prefetch --set layout=per-source --iters 2", marks=host_only),
])
def test_data_arrives_whole_and_workers_change_nothing(scenario, args):
    checked = scenario(CROWD, *CROWDED, *args.split(), "--verify", "--workers", 3)
    plain = scenario(CROWD, *CROWDED, *args.split(), "--workers", 1, backend="local")
    assert checked["jobs"] == plain["jobs"]
    rounds = checked["iters"]
    assert checked["bytes_verified"] == 64 * 4 * 16 * (checked["reads"]["iters"] + 4 * rounds) + (
        3 * 6 * 24 + 2 * 3 * 4) * 1024 * rounds


@host_only
def test_a_prefetch_waits_for_the_burst_of_another_job(scenario):
    run = scenario("[long]\nrun = sendrecv --size 4M\ngpus = 0,4\n"
                   "[short]\nrun = sendrecv --size 256 --iters 9 --warm prefetch\ngpus = 0,4\n",
                   "--set", "stations=1", "--set", "fabric.burst=64K")
    assert run["warming"]["issued"] == 2 * 9


@host_only
def test_a_file_as_people_write_it(linkmmu, scenario, project, tmp_path):
    shutil.copy(project / "tests/samples/matrix.txt", tmp_path / "my matrix")
    clean = scenario(f"[m]\nrun = --matrix '{tmp_path}/my matrix'\n"
                     "[a]\nrun = random --size 1G --set random.count=8\ngpus = 0-5\nafter = m")
    typed = scenario('\ufeff; two\r\n[ m ]\r\n  RUN: --matrix "my matrix"  # relative\r\n\r\n'
                     "[a]\r\nrun = linkmmu run random \\\r\n   --size\r\nrandom.count = 8\r\n"
                     .replace("--size", "--size 1G") + "GPUs = 0-2, 3-5\r\nloop = No\r\nafter=M")
    assert typed["time_ns"] == clean["time_ns"] and typed["outcomes"] == clean["outcomes"]


RUN = "run = alltoall --size 1K\n"
JOB = f"[a]\n{RUN}gpus = 0-3\n"


@host_only
@pytest.mark.parametrize("text, causes", [
    ("", ["no job"]),
    ("[a]\ngpus = 0-3", ["jobs.ini:1", "a", "run"]),
    (f"page_size = 4K\n{JOB}", ["jobs.ini:1", "page_size", "--config"]),
    (JOB + JOB, ["jobs.ini:4", "line 1"]),
    (JOB + "gpus = 4-7", ["jobs.ini:4", "gpus", "line 3"]),
    (JOB + "lop = true", ["jobs.ini:4", "lop", "loop"]),
    (JOB + "loop = maybe", ["jobs.ini:4", "maybe"]),
    (JOB + "loop = true", ["loop", "never"]),
    (JOB + "after = b", ["jobs.ini:4", "b"]),
    (JOB + "after = a", ["jobs.ini:4", "cycle"]),
    (f"[x]\n{RUN}after = a\n{JOB}after = b\n[b]\n{RUN}after = a", ["cycle", "a", "b"]),
    (f"{JOB}after = b\n[b]\n{RUN}loop = true", ["jobs.ini:4", "b", "loops"]),
    (JOB + "group = 3", ["a", 4, "group = 3"]),
    (JOB + "l2.entries = 8", ["a", "l2.entries", "command line"]),
    (f"[a]\n{RUN}gpus = 8", ["jobs.ini:3", "GPU 8"]),
    (f"[a]\n{RUN}gpus = 0-3,3", ["jobs.ini:3", "GPU 3", "twice"]),
    (f"[a]\n{RUN}gpus = 0-1024", ["jobs.ini:3", 1023]),
    (f"[a]\n{RUN}", ["jobs.ini:2", "--gpus"]),
    ("[a]\nrun = alltoall --size 1K --gpus 8\ngpus = 0-3", ["jobs.ini:2", 8, 4]),
    ("[a]\nrun = alltoall --size 1K --preset h100\ngpus = 0-3", ["jobs.ini:2", "--preset"]),
    ("[a]\nrun = alltoall --size '1K\ngpus = 0-3", ["jobs.ini:2", "not closed"]),
    ("[a]\nrun = --scenario jobs.ini", ["jobs.ini:2", "another"]),
    ("[a]\nrun = --matrix absent", ["jobs.ini:2", "absent"]),
    ("[a]\nrun = --help", ["jobs.ini:2", "--help"]),
    ("".join(f"[{i}]\n{RUN}" for i in range(65)), ["jobs.ini:129", 64]),
], ids=lambda value: "" if isinstance(value, str) else " ".join(map(str, value)))
def test_bad_input_is_named(linkmmu, save, text, causes):
    assert names(linkmmu.refuses("run", "--scenario", save(text)), *causes)


@host_only
def test_the_text_opens_with_what_translation_adds_to_each_job(linkmmu, scenario, save):
    text = CHAT + NOISE.format("0-5")
    lines = linkmmu("run", "--scenario", save(text), *SMALL_TLBS).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines[:4] + lines[6:])) <= 80
    for line, job in zip(lines[2:4], scenario(text, *SMALL_TLBS)["jobs"], strict=True):
        name, cold, _, steady, *_ = line.split()
        assert name == job["name"]
        for shown, step in (cold, job["first"]), (steady, job["steady"]):
            assert float(shown) * 1000 == pytest.approx(step["time_ns"] - step["ideal_time_ns"],
                                                        abs=0.6)


@host_only
def test_a_sweep_and_its_report_show_each_job(linkmmu, scenario, save, tmp_path):
    text = CHAT.replace("chat", "<b> chat") + NOISE.format("0-5")
    words = ["sweep", "--scenario", save(text), *SMALL_TLBS[:2], "--set", "l2.entries=16,4096"]
    slowdowns = [scenario(text, *SMALL_TLBS[:2], "--set", f"l2.entries={entries}")["jobs"][0]
                 ["slowdown"] for entries in (16, 4096)]
    assert slowdowns[0] > slowdowns[1]
    assert f"{slowdowns[1]:.3f}" in linkmmu(*words).stdout.splitlines()[-2]
    for name in "rows.csv", "rows.jsonl":
        linkmmu(*words, "-o", tmp_path / name)
        linkmmu("report", tmp_path / name, "-o", tmp_path / f"{name}.html", backend=None)
        page = Page(tmp_path / f"{name}.html")
        assert "Slowdown of each job" in page.charts and "<b>" in page.text
        assert all(f"{slowdown:.3f}" in page.text for slowdown in slowdowns)
    assert "Whose fills evicted whose entries" in page.text
    assert [float(row["job_slowdown"].split()[0])
            for row in csv.DictReader((tmp_path / "rows.csv").open())] == pytest.approx(slowdowns)


@host_only
def test_resume_notices_a_change_in_a_jobs_file(linkmmu, save, tmp_path):
    words = ["sweep", "--scenario", save("[m]\nrun = --matrix m.txt"), "--resume", "-o",
             tmp_path / "rows.csv"]
    (tmp_path / "m.txt").write_text("0 64\n64 0\n")
    linkmmu(*words)
    assert "0 to run" in linkmmu(*words).stderr
    (tmp_path / "m.txt").write_text("0 64\n128 0\n")
    linkmmu(*words)
    rows = list(csv.DictReader((tmp_path / "rows.csv").open()))
    assert rows[-1]["bytes_sent"] == "192"


@host_only
def test_size_counts_the_pages_of_all_jobs(linkmmu, save):
    job = "run = alltoall --size 6K\ngpus = 0-5\n"
    run = linkmmu.json("size", "--scenario", save(f"[a]\n{job}[b]\n{job}[c]\n{job}"))
    assert {case["pages_touched"]["gpu"] for case in run["sizing"]["cases"]
            if case["layout"] == "shared"} == {3}


@host_only
def test_the_shipped_scenarios_show_what_they_are_for(linkmmu, project):
    runs = {path.stem: {job["name"]: job for job in linkmmu.json("run", "--scenario", path)["jobs"]}
            for path in (project / "userspace" / "scenarios").glob("*.ini")}
    assert len(runs) == 3

    def added(job, alone=""):
        return job["steady"][f"{alone}time_ns"] - job["steady"][f"{alone}ideal_time_ns"]

    for job in runs["two-tenants"]["chat"], runs["decode-and-kv"]["prefill"]:
        assert added(job) > 3 * added(job, "alone_")
    assert runs["decode-and-kv"]["decode"]["steady"]["slowdown"] < 1.03
    assert runs["training"]["gradients"]["copies"][1] == [1, 9, 17, 25]
