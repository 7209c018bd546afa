# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Every reader at and past its limits, under a cap on memory, and every writer without room."""

import os
import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.host_only

MIB = 1 << 20
RUN = "run alltoall --gpus 2 --size 4K"
SWEEP = "sweep alltoall --gpus 2 --size 4K,8K"
SIZE = "size alltoall --gpus 2 --size 4K --set node_gpus=1"
MOE = "run moe --gpus 2 --tokens 1 --steps 1 --model"
RESULT = '{"format_version": 1, "slowdown": 1, "time_ns": 1, "ideal_time_ns": 1'
ALGO = '<algo coll="custom" ngpus="2" nchunksperloop="1" inplace="0">'

# The file's name follows.
READERS = {
    "config": f"{RUN} --config",
    "trace": "replay --json",
    "xml": "run --size 4K --msccl",
    "matrix": "run --matrix",
    "model": MOE,
    "routing": f"{MOE} tests/samples/moe_config.json --routing",
    "resume": f"{SWEEP} --resume -o",
    "report": "report",
}
WRITERS_OF_FILES = [f"{RUN} --trace", f"{RUN} --timeline", "report -o"]


def capped(file_bytes=None):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
        if file_bytes is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    return set_limits


def command(linkmmu, words, *args, status=2, file_bytes=None, **how):
    """What it says on stderr."""
    backend = linkmmu.backend if words.startswith(("run", "sweep", "size", "replay")) else None
    how = {"stdout": subprocess.DEVNULL, "preexec_fn": capped(file_bytes), **how}
    return linkmmu(*words.split(), *args, status=status, backend=backend, **how).stderr


def refusal(linkmmu, reader, path, **how):
    message = command(linkmmu, READERS[reader], path, **how)
    assert str(path) in message
    return message


@contextmanager
def endless(start, piece):
    """A pipe. Its writer ends with its last reader."""
    script = (f"import os\nos.write(1, {start.encode()})\n"
              f"block = {piece.encode()} * {65536 // len(piece)}\nwhile os.write(1, block): pass")
    with subprocess.Popen([sys.executable, "-Sc", script], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as writer:
        yield writer.stdout


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return open(writer, "w")


@pytest.mark.parametrize("reader", READERS)
def test_a_directory_is_refused(linkmmu, tmp_path, reader):
    assert "Is a directory" in refusal(linkmmu, reader, tmp_path)


@pytest.mark.parametrize("reader, cause", [
    ("config", "not text"), ("trace", "not text"), ("xml", "bad XML"), ("matrix", "not text"),
    ("model", "not text"), ("routing", "not text"), ("report", "not text"),
])
def test_endless_zeros_are_refused(linkmmu, reader, cause):
    assert cause in refusal(linkmmu, reader, "/dev/zero")


def test_only_a_regular_file_is_resumed(linkmmu):
    assert "--resume needs the file" in command(linkmmu, READERS["resume"], "/dev/zero")


@pytest.mark.parametrize("reader, limit", [("xml", "512 MiB"), ("resume", "16 GiB")])
def test_a_huge_file_is_refused_unread(linkmmu, tmp_path, reader, limit):
    path = tmp_path / "sparse"
    path.touch()
    os.truncate(path, 17 << 30)
    assert f"limit of {limit}" in refusal(linkmmu, reader, path)
    assert path.stat().st_size == 17 << 30


@pytest.mark.parametrize("reader, start, piece, limit", [
    ("config", "", "a", "65536 bytes"),
    ("config", "", "\n", "1 MiB"),
    ("config", "", "[l1]\n# a comment\n", "1 MiB"),
    ("trace", "npa\n", "1", "65536 bytes"),
    ("trace", "", "# a comment\n", "4 MiB without a row"),
    ("trace", "npa\n0\n", "\n", "4 MiB without a row"),
    ("trace", "", "a title\n", "32 title lines"),
    ("trace", "npa,count\n", "0,1000000\n", "4294967295 requests"),
    ("xml", '<algo name="', "a", "1 MiB"),
    ("xml", ALGO, "<a>", "32 deep"),
    ("xml", ALGO, " ", "512 MiB"),
    ("matrix", "", "1", "33554432 bytes"),
    ("matrix", "[", "\n", "2000000 lines"),
    ("matrix", "", "\n", "100000 lines"),
    ("matrix", "", "#" * 50000 + "\n", "128 MiB"),
    ("matrix", "", "1 1\n", "1024 rows"),
    ("matrix", "", "a title\n", "32 title lines"),
    ("model", "", "[", "16 MiB"),
    ("routing", "layer_id,expert_id,count\n", "1,0,1\n", "64 MiB"),
    ("report", "", "{", "4 MiB"),
    ("report", "", "\n", "100,000 lines"),
    ("report", "", RESULT + "}\n", "20,000 results"),
    ("report", "", "#" * 50000 + "\n", "256 MiB"),
], ids=lambda value: value[:12])
def test_an_endless_pipe_meets_a_limit(linkmmu, reader, start, piece, limit):
    with endless(start, piece) as pipe:
        assert limit in refusal(linkmmu, reader, "/dev/stdin", stdin=pipe)


def test_a_trace_that_fills_the_temporary_directory_says_so(linkmmu, tmp_path):
    with endless("npa\n", "0\n") as pipe:
        assert f"temporary file in {tmp_path}" in refusal(
            linkmmu, "trace", "/dev/stdin", stdin=pipe, status=1, file_bytes=2 * MIB,
            env={"TMPDIR": tmp_path})
    assert not os.listdir(tmp_path)


def entity_bomb():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE algo [<!ENTITY e0 "boom">{entities}]><algo name="&e12;"/>'


def nested(start):
    return start + "[" * 100000 + "]" * 100000 + "}\n"


def program(steps):
    """Two transfers, and steps that do nothing."""
    def step(number, kind):
        return (f'<step s="{number}" type="{kind}" srcbuf="i" srcoff="0" dstbuf="o" dstoff="0" '
                'cnt="1" depid="-1" deps="-1" hasdep="0"/>')

    gpus = [f'<gpu id="{gpu}" i_chunks="1" o_chunks="1"><tb id="0" send="{1 - gpu}" '
            f'recv="{1 - gpu}">{step(0, "s")}{step(1, "r")}' for gpu in range(2)]
    idle = "".join(f'<step s="{number}" type="nop"/>' for number in range(2, steps - 2))
    return f"{ALGO}{gpus[0]}</tb></gpu>{gpus[1]}{idle}</tb></gpu></algo>"


PAST = {
    "config line": (lambda: "walkers = " + "0" * 188 + "1", "limit is 198 bytes"),
    "xml entities": (entity_bomb, "a DOCTYPE is not accepted"),
    "model depth": (lambda: nested('{"a": '), "limit of 32"),
    "routing depth": (lambda: nested('{"1": '), "limit of 32"),
    "resume depth": (lambda: nested(RESULT + ', "a": '), "limit of 2048"),
    "resume line": (lambda: "{" + " " * 8 * MIB, "limit of 8388608 bytes"),
    "report depth": (lambda: nested(RESULT + ', "a": '), "more than 8 deep"),
    "report columns": (lambda: "format_version" + "," * 1024, "1024 columns"),
}


@pytest.mark.parametrize("case", PAST)
def test_a_file_past_a_limit_is_refused_and_left_alone(linkmmu, tmp_path, case):
    make, limit = PAST[case]
    path = tmp_path / "input"
    path.write_text(make())
    assert limit in refusal(linkmmu, case.split()[0], path)
    assert path.read_text() == make()


def with_objects(start, size):
    """Empty objects take the most memory for each byte of JSON."""
    return start + ', "a": [' + "{}," * ((size - len(start) - 13) // 3) + "{}]}\n"


# With the exit status, and what is said.
INSIDE = {
    "config size": (lambda: "walkers = " + "0" * 187 + "1" + "\n" * (MIB - 198), 0, ""),
    "trace gaps": (lambda: "npa\n" + (("#" * 65535 + "\n") * 64 + "0\n") * 2, 0, ""),
    "xml steps": (lambda: program(1 << 21), 0, ""),
    "matrix rows": (lambda: ("1" + " 0" * 1023 + "\n") * 1024, 0, ""),
    "model size": (lambda: with_objects(
        '{"n_layers": 1, "dim": 1048576, "num_experts": 4096, "moe_k": 256', MIB), 0, ""),
    "routing values": (lambda: '{"1": [' + "[0,1,30,31]," * 799990 + "[0,1,30,31]]}", 0, ""),
    "routing objects": (lambda: "[" + "{}," * 499990 + '"",' * 3499990 + "0]", 2, "/input: "),
    "resume line": (lambda: with_objects(RESULT + ', "config": {}', 8 * MIB), 0, "other points"),
    "report line": (lambda: with_objects(RESULT, 4 * MIB), 0, ""),
}


@pytest.mark.parametrize("case", INSIDE)
def test_a_file_just_inside_its_limits_fits_under_the_cap(linkmmu, tmp_path, case):
    make, status, said = INSIDE[case]
    path = tmp_path / "input"
    path.write_text(make())
    message = command(linkmmu, READERS[case.split()[0]], path, status=status)
    path.unlink()
    assert said in message and "limit" not in message.replace(str(path), "")


@pytest.mark.parametrize("words", [
    RUN, f"{RUN} --json", SWEEP, f"{SWEEP} --csv", f"{SWEEP} --json",
    "sweep alltoall --gpus 2 -b 4K -e 8K -f 2", SIZE, f"{SIZE} --json",
    "replay tests/samples/outcomes.csv", "replay tests/samples/outcomes.csv --json", "report",
    "keys", "keys --json", "presets", "presets --json", "presets paper", "run --help",
    "--version",
])
def test_output_that_cannot_be_written_is_an_error(linkmmu, tmp_path, words):
    nearly_full = tmp_path / "out"
    nearly_full.write_text("\n" * 4090)
    with open("/dev/full", "w") as full, closed_pipe() as pipe, open(nearly_full, "a") as file:
        for output, cause in (full, "No space"), (pipe, "Broken pipe"), (file, "File too large"):
            assert cause in command(linkmmu, words, status=1, stdout=output, file_bytes=4096,
                                    input=RESULT + "}")


@pytest.mark.parametrize("words", [*WRITERS_OF_FILES, f"{SWEEP} --csv -o"])
def test_a_named_output_that_cannot_be_written_is_an_error(linkmmu, words):
    with closed_pipe() as pipe:
        for name, cause in ("/dev/full", "No space"), (f"/dev/fd/{pipe.fileno()}", "Broken pipe"):
            assert cause in command(linkmmu, words, name, status=1, pass_fds=[pipe.fileno()],
                                    input=RESULT + "}")


@pytest.mark.parametrize("words", WRITERS_OF_FILES)
def test_a_file_that_lacks_one_byte_does_not_replace_the_old(linkmmu, tmp_path, words):
    path = tmp_path / "out"
    command(linkmmu, words, path, status=0, input=RESULT + "}")
    room = path.stat().st_size - 1
    old = path.read_bytes(), path.stat().st_ino
    assert "File too large" in command(linkmmu, words, path, status=1, file_bytes=room,
                                       input=RESULT + "}")
    assert os.listdir(tmp_path) == ["out"] and (path.read_bytes(), path.stat().st_ino) == old
