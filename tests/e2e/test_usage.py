# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The command line: bad input, where settings come from, and output that cannot be written."""

import os
import re

import pytest

pytestmark = pytest.mark.host_only

RUN = "run alltoall --gpus 8 --size 4K"


@pytest.mark.parametrize("arguments, message", [
    (f"{RUN} --set l2.entires=16", "unknown key 'l2.entires'; did you mean 'l2.entries'?"),
    (f"{RUN} --set l2.ways=3", "l2.ways: 3 does not divide l2.entries=512"),
    (f"{RUN} --set layout=per_source", "did you mean 'per-source'?"),
    (f"{RUN} --set walkers", "--set takes KEY=VALUE, not 'walkers'"),
    (f"{RUN} --size 2X", "--size: '2X' is not a size"),
    (f"{RUN} --size 0", "size 0 is too small"),
    (f"{RUN} --size 7", "size 7 is too small"),
    (f"{RUN} --size 1P", "above the limit"),
    (f"{RUN} --gpus 1", "--gpus: 1 is out of range; use 2 to 1024"),
    (f"{RUN} --gpus 4294967304", "--gpus: 4294967304 is out of range"),
    (f"{RUN} --gpus -8", "--gpus: '-8' is not a whole number"),
    (f"{RUN} --workers 0", "--workers: 0 is out of range"),
    (f"{RUN} --backend kernle", "did you mean 'kernel'?"),
    (f"{RUN} --preset papr", "did you mean 'paper'?"),
    (f"{RUN} --config absent.ini", "cannot open absent.ini: No such file"),
    (f"{RUN} --verfy", "did you mean '--verify'?"),
    (f"{RUN} --work 2", "did you mean '--workers'?"),
    (f"{RUN} -gpus 2", "did you mean '--gpus'?"),
    (f"{RUN} --verify=no", "--verify takes no value"),
    (f"{RUN} --workers", "--workers needs a value"),
    (f"{RUN} twice", "unexpected argument 'twice'"),
    (f"{RUN} --msccl a.xml", "alltoall and --msccl are two workloads"),
    ("run altoall --gpus 8 --size 4K", "did you mean 'alltoall'?"),
    ("run msccl", "did you mean '--msccl'?"),
    ("run --gpus 8 --size 4K", "name a workload"),
    ("run alltoall --size 4K", "needs the number of GPUs"),
    ("run alltoall --gpus 8", "needs a size"),
    ("keys --backend local", "unknown option '--backend'"),
    ("rnu alltoall", "did you mean 'run'?"),
])
def test_bad_input_gets_one_line_with_its_cause(linkmmu, arguments, message):
    error = linkmmu.refuses(*arguments.split(), backend=None)
    assert error.startswith("linkmmu: ") and error.count("\n") == 1
    assert message in error


def test_no_command_gets_the_help_as_an_error(linkmmu):
    assert linkmmu.refuses(backend=None) == linkmmu("--help", backend=None).stdout


def test_every_way_to_ask_for_help_gives_the_same(linkmmu):
    ways = ["run --help", "run -h", "help run", "run alltoall --gpus 1 --help"]
    (text,) = {linkmmu(*way.split(), backend=None).stdout for way in ways}
    assert "--gpus N" in text and "--set KEY=VALUE" in text


def test_the_version_is_the_modules(linkmmu, project):
    source = (project / "kmod" / "linux" / "module.c").read_text()
    version = re.search(r'MODULE_VERSION\("(.+)"\)', source)[1]
    assert linkmmu("--version", backend=None).stdout == f"linkmmu {version}\n"


def test_a_users_text_cannot_steer_the_terminal(linkmmu):
    name = os.fsdecode("é\x1b[2J\n".encode() + b"\xff")
    assert r"é\x1b[2J\x0a\xff" in linkmmu.refuses(*RUN.split(), "--config", name)


def test_set_beats_config_beats_preset_in_any_order(linkmmu, tmp_path):
    path = tmp_path / "pod.ini"
    path.write_text("walkers = 3\n[l2]\nentries = 33\n")
    config = linkmmu.alltoall(8, "4K", "walkers=1 l2.ways=3 walkers=5",
                              "--config", path, "--preset", "paper")["config"]
    assert (config["walkers"], config["l2.entries"], config["l2.ways"]) == (5, 33, 3)


def test_a_bad_config_is_named_with_its_line(linkmmu, tmp_path):
    path = tmp_path / "pod.ini"
    path.write_text("[l2]\nlatency = 100\n")
    assert f"{path}:2: l2.latency: '100'" in linkmmu.refuses(*RUN.split(), "--config", path)


def test_the_config_in_the_json_repeats_the_run(linkmmu):
    run = linkmmu.alltoall(8, "64K", "page_size=4K l2.ways=full l1.latency=0.5ns pwc.entries=2")
    config = run["config"]
    assert [config[key] for key in ("walkers", "l2.ways", "l1.latency")] == [100, "full", "0.5ns"]
    assert config["fabric.ordered"] is True
    assert list(config) == [row["key"] for row in linkmmu.json("keys", backend=None)["keys"]]
    assert linkmmu.alltoall(8, "64K", " ".join(f"{k}={v}" for k, v in config.items())) == run


def test_keys_marks_what_was_changed(linkmmu):
    text = linkmmu("keys", "--set", "walkers=16", backend=None).stdout
    rows = [line.split()[:3] for line in text.splitlines()]
    assert ["stations", "16", "published"] in rows
    assert [row for row in rows if row[2] == "changed"] == [["walkers", "16", "changed"]]
