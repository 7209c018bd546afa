# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A sweep that is stopped, fails in part or cannot write, and how it goes on."""

import os
import resource
import signal
import subprocess

import pytest

from sweeps import MOE, SMALL, children_of, csv_rows, is_running, json_rows, wait_for

pytestmark = pytest.mark.host_only
both_formats = pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
HOURS = "512G"


@pytest.fixture
def stuck(linkmmu, tmp_path, request):
    """A sweep with one row done and a point that would take hours, its child, and its file."""
    out = tmp_path / "out.jsonl"
    on_sigint = getattr(request, "param", signal.SIG_DFL)
    with subprocess.Popen([linkmmu.path, "sweep", "alltoall", "--gpus", "64", "--size",
                           f"4K,{HOURS},8K", "--workers", "1", "--backend", "local", "-o", out],
                          preexec_fn=lambda: signal.signal(signal.SIGINT, on_sigint),
                          stderr=subprocess.PIPE, text=True, start_new_session=True) as sweep:
        try:
            wait_for(lambda: out.exists() and out.read_text())
            yield sweep, wait_for(lambda: children_of(sweep))[0], out
        finally:
            sweep.kill()


def sizes(path):
    return [row["size"] for row in json_rows(path.read_text())]


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_signal_ends_the_point_and_keeps_the_rows(stuck, send, number):
    sweep, child, out = stuck
    send(sweep.pid, number)
    assert sweep.wait(60) == -number
    [message] = sweep.stderr.read().splitlines()
    assert "1 of 3 points" in message and "--resume" in message
    assert sizes(out) == [4096] and not is_running(child)


@pytest.mark.parametrize("stuck", [signal.SIG_IGN], indirect=True)
def test_a_scripts_background_job_goes_on_ignoring_sigint(stuck):
    sweep, child, out = stuck
    os.killpg(sweep.pid, signal.SIGINT)
    os.kill(child, signal.SIGKILL)
    assert sweep.wait(60) == 1 and sizes(out) == [4096, 8192]


def test_the_child_dies_with_the_sweep(stuck):
    sweep, child, _ = stuck
    sweep.kill()
    wait_for(lambda: not is_running(child))


def test_a_point_that_is_killed_loses_no_other(stuck):
    sweep, child, out = stuck
    os.kill(child, signal.SIGKILL)
    assert sweep.wait(60) == 1
    assert f"--size {HOURS}: its process died" in sweep.stderr.read()
    assert sizes(out) == [4096, 8192]


def test_two_sweeps_do_not_share_a_file(linkmmu, stuck):
    assert "another sweep" in linkmmu.refuses(*SMALL, "-o", stuck[2], "--resume")


def test_a_failed_point_is_named_and_tried_again(linkmmu, tmp_path):
    words = [*SMALL[:-1], "4,4K", "-o", tmp_path / "out.jsonl", "--resume"]
    for _ in range(2):
        assert "--gpus 8 --size 4: size 4 is too small" in linkmmu(*words, status=1).stderr
        assert sizes(tmp_path / "out.jsonl") == [4096]


@both_formats
@pytest.mark.parametrize("first, then", [
    ("alltoall --gpus 8 --size 4K", "--size 4097"),
    ("alltoall --gpus 8 --size 4K", "--set fabric.ordered=false"),
    ("alltoall --gpus 8 --size 4K --warm prefetch", "--compute 1ps"),
    ("alltoall --gpus 8 --size 4K", "--verify"),
    ("allreduce --gpus 8 --size 4K", "--algo tree"),
    ("--matrix tests/samples/matrix.txt --scale 1K", "--scale 1024.001"),
    ("broadcast --gpus 8 --size 4K", "--root 1"),
    (" ".join(MOE) + " --tokens 1", "--tokens 2"),
    (" ".join(MOE) + " --tokens 1", "--steps 1"),
    (" ".join(MOE) + " --tokens 1", "--routing zipf"),
    (" ".join(MOE) + " --tokens 1", "--compute 0"),
])
def test_a_row_stands_only_for_its_own_point(linkmmu, tmp_path, name, first, then):
    words = ["sweep", *first.split(), "-o", tmp_path / name, "--resume"]
    linkmmu(*words, *then.split())
    notes = linkmmu(*words).stderr
    assert "1 to run" in notes and "other points (1)" in notes
    assert "0 to run" in linkmmu(*words, *then.split()).stderr


@both_formats
def test_a_file_cut_anywhere_is_made_whole(linkmmu, tmp_path, name):
    out = tmp_path / name
    linkmmu(*SMALL, "-o", out)
    whole = out.read_bytes()
    first_end = whole.index(b"\n")
    for length in (0, 5, 200, first_end, first_end + 1, first_end + 2, whole.rindex(b'"') - 3,
                   -300, -7, -3, -1, None):
        out.write_bytes(whole[:length])
        linkmmu(*SMALL, "-o", out, "--resume")
        assert out.read_bytes() == whole, length


@both_formats
def test_a_file_saved_on_windows_goes_on_as_it_is(linkmmu, tmp_path, name):
    out = tmp_path / name
    linkmmu(*SMALL, "-o", out)
    saved = b"\xef\xbb\xbf" + out.read_bytes().replace(b"\n", b"\r\n")
    out.write_bytes(saved[:-100])
    assert "1 to run" in linkmmu(*SMALL, "-o", out, "--resume").stderr
    assert out.read_bytes() == saved


def test_standard_output_can_be_resumed(linkmmu, tmp_path):
    whole, out = linkmmu(*SMALL, "--json").stdout, tmp_path / "out"
    out.write_text(whole[:-10])
    with out.open("a") as appended:
        linkmmu(*SMALL, "--resume", stdout=appended)
    assert out.read_text() == whole
    with out.open("w") as emptied:
        assert "'>' empties" in linkmmu(*SMALL, "--json", "--resume", stdout=emptied).stderr
    assert "-o FILE" in linkmmu.refuses(*SMALL, "--json", "--resume")


def test_other_files_are_refused_and_left_alone(linkmmu, tmp_path):
    lines, table = linkmmu(*SMALL, "--json").stdout, linkmmu(*SMALL, "--csv").stdout
    out = tmp_path / "out"
    for text, flags, message in [
        (lines, [], "exists"),
        (lines, ["--resume", "--csv"], "does not hold CSV"),
        (linkmmu(*SMALL).stdout, ["--resume"], "not the CSV"),
        ("my notes", ["--resume"], "not the CSV"),
        ('{"a": 1', ["--resume"], "line 1"),
        ('{"format_version": 1}\n', ["--resume"], "not a row"),
        (lines + "my notes", ["--resume"], "line 4"),
        (table + "my notes", ["--resume"], "line 5"),
        (table + "Total" + "," * table.split()[0].count(",") + "\n", ["--resume"], "line 5"),
        (lines[:-2] + ",}\n", ["--resume"], "line 3"),
        (lines[:99] + "\n" + lines, ["--resume"], "line 1"),
        (lines.replace('version": 1', 'version": 2'), ["--resume"], "later"),
        (lines.replace('model_version": 2', 'model_version": 3'), ["--resume"], "model_version"),
        (table.replace("\n1,", "\n2,"), ["--resume"], "later"),
        ("{" + " " * (8 << 20) + "}", ["--resume"], "limit"),
    ]:
        out.write_text(text)
        assert message in linkmmu.refuses(*SMALL, "-o", out, *flags)
        assert out.read_text() == text


@pytest.mark.parametrize("form, encoding", [("--json", "utf-16"), ("--csv", "utf-16"),
                                            ("--csv", "utf-16-le")])
def test_another_encoding_is_named(linkmmu, tmp_path, form, encoding):
    saved = linkmmu(*SMALL, form).stdout.replace("alltoall", "alltoallé").encode(encoding)
    out = tmp_path / "out"
    out.write_bytes(saved)
    message = linkmmu.refuses(*SMALL, "-o", out, "--resume")
    assert "text must be UTF-8" in message and "iconv" in message and out.read_bytes() == saved


def test_a_row_that_does_not_fit_is_taken_back(linkmmu, tmp_path):
    first = linkmmu(*SMALL, "--json").stdout.splitlines(keepends=True)[0]
    out, room = tmp_path / "out.jsonl", len(first) + 100
    message = linkmmu.refuses(*SMALL, "-o", out, status=1, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (room, room)))
    assert "cannot write" in message and out.read_text() == first


def test_a_closed_pipe_is_an_error(linkmmu):
    reader, writer = os.pipe()
    os.close(reader)
    assert "cannot write" in linkmmu(*SMALL, "--json", stdout=writer, status=1).stderr
    os.close(writer)


@both_formats
@pytest.mark.parametrize("setting", [
    "fabric.ber=0,1e-9,2.5e-7", "random.pool=all,0-3,4-7", "random.op=write,read,atomic",
    "random.zipf=0,0.5,1", "fabric.merge=true,false"])
def test_each_value_of_a_list_is_a_point_of_its_own(linkmmu, tmp_path, name, setting):
    words = ["sweep", "random", "--gpus", 8, "--size", "1M", "--set", "random.count=8", "--resume",
             "-o", tmp_path / name, "--set"]
    linkmmu(*words, setting.rpartition(",")[0])
    assert "; 1 to run" in linkmmu(*words, setting).stderr
    assert "; 0 to run" in linkmmu(*words, setting).stderr
    key, _, values = setting.partition("=")
    text = (tmp_path / name).read_text()
    rows = csv_rows(text) if name == "out.csv" else [row["config"] for row in json_rows(text)]
    assert len({row[key] for row in rows}) == len(rows) == len(values.split(","))
