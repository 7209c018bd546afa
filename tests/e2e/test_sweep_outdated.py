# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What --resume does with rows whose input has changed, or whose result has been corrected."""

import csv
import fcntl
import io
import json
import os
import resource
import shlex
import shutil
import subprocess

import pytest

from conftest import HANG_SECONDS, PROJECT
from sweeps import SMALL, csv_rows, json_rows

pytestmark = pytest.mark.host_only
both_formats = pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])

SAMPLES = PROJECT / "tests" / "samples"
RELEASED_COLUMNS = (SAMPLES / "results" / "sweep-1.csv").read_text().split()[0].split(",")
[RELEASED_RUN, *_] = json_rows((SAMPLES / "results" / "sweep-1.jsonl").read_text())
MODEL = f"moe --model '{SAMPLES}/moe_config.json' --gpus 8 --steps 1"
INPUTS = {
    "matrix.txt": "--matrix {} --scale 1K,2K",
    "alltoall_direct.xml": "--msccl {} --size 4K,8K",
    "moe_config.json": "moe --model {} --gpus 8 --steps 1 --tokens 1,2",
    "moe_counts.csv": MODEL + " --routing {} --tokens 1,2",
}


def as_released(path):
    """Takes out of a sweep's file what the first release did not write."""
    if path.suffix == ".csv":
        text = io.StringIO()
        writer = csv.DictWriter(text, RELEASED_COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(csv_rows(path.read_text()))
        path.write_text(text.getvalue())
        return
    rows = json_rows(path.read_text())
    for row in rows:
        row["config"] = {key: row["config"][key] for key in RELEASED_RUN["config"]}
        for field in ("model_version", "exceeds_max_gpus", "file_digest", "model_digest"):
            row.pop(field, None)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


class Sweep:
    def __init__(self, linkmmu, out):
        self.linkmmu, self.out = linkmmu, out

    def resume(self, words, **how):
        """Its notes."""
        return self.linkmmu("sweep", *shlex.split(words), "--resume", "-o", self.out.name,
                            cwd=self.out.parent, **how).stderr

    def fresh(self, words):
        return self.linkmmu("sweep", *shlex.split(words), cwd=self.out.parent,
                            *["--csv" if self.out.suffix == ".csv" else "--json"]).stdout

    def release(self, words):
        """The file that the first release would have left."""
        self.resume(words)
        as_released(self.out)
        return self.out.read_text()

    def set_aside(self):
        return [path.read_text() for path in sorted(self.out.parent.glob("*.superseded-*"))]


@pytest.fixture
def sweep(linkmmu, tmp_path, name):
    return Sweep(linkmmu, tmp_path / name)


def edit(path):
    path.write_text(path.read_text() + "\n")


@both_formats
@pytest.mark.parametrize("sample", INPUTS)
def test_an_input_is_known_by_its_content(sweep, tmp_path, sample):
    first, words = tmp_path / sample, INPUTS[sample].format(sample)
    shutil.copy(SAMPLES / sample, tmp_path / "elsewhere")
    sweep.resume(INPUTS[sample].format("./elsewhere"))
    (tmp_path / "elsewhere").rename(first)
    assert "0 to run" in sweep.resume(words)

    sweep.out.unlink()
    sweep.resume(words)
    history = []
    for spelling in sample, first:
        history.append(sweep.out.read_text())
        edit(first)
        os.utime(first, (0, 0))
        notes = sweep.resume(INPUTS[sample].format(spelling))
        assert f"{spelling} has changed" in notes and f"superseded-{len(history)}" in notes
        assert sweep.out.read_text() == sweep.fresh(INPUTS[sample].format(spelling))
        assert sweep.set_aside() == history


@both_formats
def test_all_rows_of_a_changed_file_go_and_no_others(sweep, tmp_path):
    for matrix in "ab":
        (tmp_path / matrix).write_text(f"0 {ord(matrix)}\n64 0\n")
        sweep.resume(f"--matrix {matrix} --scale 1,2")
    (tmp_path / "a").write_text("0 1000\n64 0\n")
    sweep.resume("--matrix a --scale 1")
    read = csv_rows if sweep.out.suffix == ".csv" else json_rows
    assert [int(row["bytes_sent"]) for row in read(sweep.out.read_text())] == [162, 324, 1064]
    assert [int(row["bytes_sent"]) for row in read(*sweep.set_aside())] == [161, 322]


def test_a_file_that_changes_under_a_sweep_stops_it(linkmmu, tmp_path):
    """The pipe holds one row at most, so the sweep cannot get far ahead of this test."""
    matrix = tmp_path / "matrix"
    matrix.write_text("0 64\n64 0\n")
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with subprocess.Popen([linkmmu.path, "sweep", "--matrix", matrix, "--scale", "1..64K", "--json",
                           "--backend", "local"], stdout=writer, stderr=subprocess.PIPE,
                          text=True) as process, open(reader) as output:
        os.close(writer)
        first = output.readline()
        matrix.write_text("0 1\n1 0\n")
        rows = json_rows(first + output.read())
        assert process.wait(HANG_SECONDS) == 1 and f"{matrix} has changed" in process.stderr.read()
    assert len(rows) < 17 and {row["bytes_sent"] / row["scale"] for row in rows} == {128}


@both_formats
@pytest.mark.parametrize("words, cause", [
    ("random --gpus 8 --size 1M --set random.count=8", "random"),
    (f"--matrix '{SAMPLES}/matrix.txt' --scale 1K", "digest"),
    (f"--msccl '{SAMPLES}/alltoall_direct.xml' --size 4K", "digest"),
    (f"{MODEL} --tokens 1", "digest"),
    ("alltoall --gpus 8 --size 4K --warm prefetch", "timing"),
    ("alltoall --gpus 8 --size 4K --set prefetcher=next-page", "timing"),
    ("alltoall --gpus 8 --size 4K --set l1.entries=0", "timing"),
    *((f"alltoall --gpus 8 --size 64K --set page_size=4K --set {key}=4", "timing")
      for key in ("l1.entries", "l1.ways", "l1.mshrs", "l2.mshrs", "walkers")),
    ("alltoall --gpus 8 --size 64K --set page_size=4K --set walkers=4 --warmup 1", "timing"),
    ("alltoall --gpus 8 --size 4K --set fabric.route=address", "striping"),
    ("allreduce --gpus 8 --size 4K --preset ualink-200g", "striping"),
    ("allreduce --algo tree --gpus 8 --size 4K --set fabric.credits=512", "chunks"),
    ("broadcast --gpus 8 --size 4K --preset pcie5", "chunks"),
    ("alltoall --gpus 8 --size 4K --preset h100 --set fabric.route=pair", "runtime"),
    # Two of the eight GPUs make all of its 32 walks.
    ("sendrecv --gpus 8 --size 64K --set page_size=4K --set walkers=8", "timing"),
])
def test_a_result_that_may_have_been_corrected_runs_again_once(sweep, words, cause):
    released = sweep.release(words)
    assert cause in sweep.resume(words)
    assert sweep.out.read_text() == sweep.fresh(words) and sweep.set_aside() == [released]
    assert "0 to run" in sweep.resume(words)


@both_formats
@pytest.mark.parametrize("words", [
    "alltoall,allreduce,broadcast --gpus 8,64 --size 1M",
    "alltoall --gpus 8 --size 64K --set page_size=4K --set walkers=8 --iters 2",
    "allreduce --algo switch,tree --gpus 8 --size 4K",
    "alltoall --gpus 8 --size 4K --preset pcie5",
    "alltoall --gpus 8 --size 4K --set fabric.route=address --set stations=1",
])
def test_a_result_that_stands_is_kept_byte_for_byte(sweep, words):
    released = sweep.release(words)
    assert "0 to run" in sweep.resume(words)
    sweep.resume(f"{words} --set seed=1,2")
    assert sweep.out.read_text().startswith(released) and sweep.set_aside() == []
    assert "0 to run" in sweep.resume(f"{words} --set seed=1,2")


@both_formats
@pytest.mark.parametrize("state", ["", "first", "steady"])
def test_a_slowdown_below_one_runs_again(sweep, state):
    """The first release gave 0.981 for this point's steady iteration."""
    words = ("allreduce --algo direct --gpus 5 --size 16K --preset roce-400g --iters 2 "
             "--set fabric.credits=64")
    released = sweep.release(words)
    assert "0 to run" in sweep.resume(words)
    if sweep.out.suffix == ".csv":
        [row] = csv_rows(released)
        row[f"{state}_slowdown".lstrip("_")] = "0.981"
        sweep.out.write_text(f"{','.join(row)}\n{','.join(row.values())}\n")
    else:
        [row] = json_rows(released)
        (row[state] if state else row)["slowdown"] = 0.981
        sweep.out.write_text(json.dumps(row) + "\n")
    assert "below 1" in sweep.resume(words)
    assert sweep.out.read_text() == sweep.fresh(words)


@both_formats
def test_a_sum_in_a_switch_that_cannot_goes_without_a_successor(sweep):
    words = "allreduce --gpus 8 --size 4K --preset pcie5 --algo"
    released = sweep.release(f"{words} switch --set fabric.switch_sums=true")
    assert "fabric.switch_sums" in sweep.resume(f"{words} ring")
    assert sweep.out.read_text() == sweep.fresh(f"{words} ring")
    assert sweep.set_aside() == [released]


@pytest.mark.parametrize("name", ["out.csv"])
@pytest.mark.parametrize("more", ["--set moe.layers=1", "--warm prefetch"])
def test_an_older_csv_gains_the_columns_that_a_new_row_needs(sweep, more):
    words = " ".join(SMALL[1:])
    old = csv_rows(sweep.release(words))
    sweep.resume(f"{words} {more}")
    rows = csv_rows(sweep.out.read_text())
    assert [{name: row[name] for name in RELEASED_COLUMNS} for row in rows[:3]] == old
    assert {(row["model_version"], row["moe.layers"]) for row in rows[:3]} == {("1", "all")}
    assert rows[3:] == csv_rows(sweep.fresh(f"{words} {more}"))
    assert "0 to run" in sweep.resume(words) and "0 to run" in sweep.resume(f"{words} {more}")


@pytest.mark.parametrize("name", ["out.csv"])
def test_a_rewritten_file_keeps_its_form_its_comments_and_its_link(sweep, tmp_path):
    (tmp_path / "matrix").write_text("0 64\n64 0\n")
    sweep.resume("--matrix matrix")
    sweep.resume("alltoall --gpus 2 --size 4K")
    header, stale, other = sweep.out.read_bytes().replace(b",", b";").splitlines()
    target = tmp_path / "target"
    lines = [b"\xef\xbb\xbfMy pod", header, b"# by hand", stale, other, b"# the end"]
    target.write_bytes(b"\r\n".join(lines) + b"\r\n")
    target.chmod(0o640)
    sweep.out.unlink()
    sweep.out.symlink_to(target)
    edit(tmp_path / "matrix")
    sweep.resume("--matrix matrix")
    *kept, new, end = target.read_bytes().split(b"\r\n")
    assert kept == [line for line in lines if line != stale] and end == b""
    assert new.count(b";") == header.count(b";") and target.stat().st_mode & 0o777 == 0o640


@both_formats
def test_nothing_changes_if_the_file_cannot_be_rewritten(linkmmu, sweep, tmp_path):
    words = "random,alltoall --gpus 2 --size 1M --set random.count=8"
    released = sweep.release(words)
    with sweep.out.open("a") as appended:
        message = linkmmu("sweep", *shlex.split(words), "--resume", stdout=appended,
                          status=2).stderr
    assert "random" in message and "-o FILE" in message
    assert "cannot write" in sweep.resume(words, status=1, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (1000, 1000)))
    assert list(tmp_path.iterdir()) == [sweep.out] and sweep.out.read_text() == released
