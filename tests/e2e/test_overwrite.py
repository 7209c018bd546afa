# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""An output replaces only an empty file, or one of its kind that linkmmu wrote."""

import gzip
import os
import subprocess

import pytest

from conftest import HANG_SECONDS, PROJECT

pytestmark = pytest.mark.host_only

SAMPLES = PROJECT / "tests" / "samples"
RUN = ["run", "alltoall", "--gpus", "8", "--size", "4K", "--backend", "local"]
WRITERS = {
    "trace": [*RUN, "--trace"],
    "timeline": [*RUN, "--timeline"],
    "report": ["report", SAMPLES / "results" / "run-1.jsonl", "-o"],
}
PROFILE = b'{"traceEvents":[\n{"ph":"X","name":"aten::mm"}\n],"displayTimeUnit":"ns"}\n'
OTHERS = {
    "profile": PROFILE,
    "packed profile": gzip.compress(PROFILE),
    "written by hand": (SAMPLES / "outcomes.csv").read_bytes(),
    "recorded and added to": (SAMPLES / "trace-1.csv").read_bytes() + b"9000,0,0,read,0\n",
    "page": b"<!DOCTYPE html>\n<html><p>Times are modelled by linkmmu</p></html>\n",
    "results": (SAMPLES / "results" / "sweep-1.csv").read_bytes(),
    "zeros": bytes(100),
}


@pytest.fixture(scope="module")
def written(linkmmu, tmp_path_factory):
    directory = tmp_path_factory.mktemp("written")
    for kind, words in WRITERS.items():
        linkmmu(*words, kind, backend=None, cwd=directory)
    return {kind: (directory / kind).read_bytes() for kind in WRITERS}


@pytest.mark.parametrize("kind", [*WRITERS, "sweep"])
def test_any_other_file_is_refused_and_left_alone(linkmmu, tmp_path, written, kind):
    words = WRITERS.get(kind, ["sweep", *RUN[1:], "--csv", "-o"])
    target, link = tmp_path / "target", tmp_path / "link"
    link.symlink_to(target)
    for name, content in {**OTHERS, **written}.items():
        if name == kind:
            continue
        target.write_bytes(content)
        for path in target, link:
            assert str(path) in linkmmu.refuses(*words, path, backend=None), name
        assert target.read_bytes() == content and len(list(tmp_path.iterdir())) == 2, name


@pytest.mark.parametrize("kind, released", [("trace", "trace-1.csv"),
                                            ("timeline", "timeline-1.json"), ("report", None)])
def test_an_empty_file_and_its_own_are_replaced(linkmmu, tmp_path, written, kind, released):
    own = (SAMPLES / released).read_bytes() if released else written[kind].replace(b"h1>", b"h2>")
    for content in b"", own, written[kind]:
        (tmp_path / kind).write_bytes(content)
        linkmmu(*WRITERS[kind], kind, backend=None, cwd=tmp_path)
        assert (tmp_path / kind).read_bytes() == written[kind]


def test_a_file_that_appears_meanwhile_stays_and_so_does_the_output(linkmmu, tmp_path, written):
    """The run opens the trace first, and then waits for a reader of the timeline."""
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen([linkmmu.path, *RUN, "--trace", "trace", "--timeline", "pipe"],
                          cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not any(tmp_path.glob(".linkmmu-partial-*")):
            os.sched_yield()
        (tmp_path / "trace").write_bytes(PROFILE)
        assert (tmp_path / "pipe").read_bytes() == written["timeline"]
        assert run.wait(HANG_SECONDS) == 1
        [output] = tmp_path.glob(".linkmmu-partial-*")
        assert output.name in run.stderr.read()
    assert (tmp_path / "trace").read_bytes() == PROFILE and output.read_bytes() == written["trace"]
