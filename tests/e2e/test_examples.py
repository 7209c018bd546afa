# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The examples in the manual run, and print what it shows."""

import os
import re
import shutil
import subprocess

import pytest

from conftest import HANG_SECONDS, PROJECT
from manual import PAGES, examples, listings

host_only = pytest.mark.host_only
IN_VM = "scripts/vm -- "
NOTICE = re.compile(r"^linkmmu: .*/dev/linkmmu.*local backend.*\n", re.MULTILINE)
# The manual also has commands that change the machine, and a new one must not run by oversight.
HARMLESS = ("linkmmu ", "build/examples/", "make -s build/", "cat ", "export ", "grep ", "head ",
            "printf ", "sed ", "zcat ", IN_VM)

# The commands that are not run here, by their page and their start: what does run them, or why not.
ELSEWHERE = {
    "comparison.rst": {"scripts/fit_presets.py": "test_measured.py, on invented times"},
    "contributing.rst": {"make test-programs": "tests/run",
                         "LINKMMU_TEST_BACKEND=": "tests/run",
                         "scripts/vm -- LINKMMU_TEST_BACKEND=": "tests/run",
                         "scripts/vm --kernel": "tests/vm/vm.bats"},
    "driver.rst": {"make examples": "tests/run"},
    "index.rst": {"scripts/setup": "it installs packages", "make": "tests/vm/readme.bats"},
    "install.rst": {"": "they change the machine; install.bats and deb.bats in tests/vm/ do so"},
    "sweeps.rst": {"linkmmu sweep alltoall --gpus 8..64": "test_sweep_resume.py, on a small grid",
                   "#!/bin/sh": "test_sweep.py, on a small grid",
                   "awk ": "test_sweep.py"},
    "tracing.rst": {"bpftrace scripts/": "test_tracing.py", "perf ": "test_tracing.py",
                    **{example.command: "test_live_commands.py"
                       for example in examples("tracing.rst", "Watch a running Link MMU")}},
}


def to_run(page, in_vm):
    return [example for example in examples(page) if example.command.startswith(IN_VM) == in_vm
            and not example.command.startswith(tuple(ELSEWHERE.get(page, ())))]


def pages_to_run(in_vm):
    return [page for page in PAGES if to_run(page, in_vm)]


def shell(command, directory=PROJECT):
    """Returns the exit status, and all that a user would see but the choice of a backend."""
    variables = {"PATH": f"{directory}/build:{os.environ['PATH']}", "CFLAGS": "-O0",
                 "MAKEFLAGS": ""}
    result = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=directory, text=True,
                            env={**os.environ, **variables}, timeout=HANG_SECONDS,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return result.returncode, NOTICE.sub("", result.stdout)


def check(example, directory):
    assert example.command.startswith(HARMLESS) and "sudo" not in example.command, \
        f"'{example.command}' needs a place in HARMLESS or in ELSEWHERE"
    status, printed = shell(example.command.removeprefix(IN_VM), directory)
    shows_an_error = bool(re.search(r"^linkmmu: ", example.shown, re.MULTILINE))
    assert status == 0 or shows_an_error, f"{example.command}\n{printed}"
    assert example.fits(printed), f"{example.command}\nprints:\n{printed}\nnot:\n{example.shown}"


def link_project(directory):
    """So that what the examples write stays out of the project."""
    (directory / "build").mkdir()
    for path in [*PROJECT.iterdir(), PROJECT / "build" / "linkmmu", PROJECT / "build" / "examples"]:
        if path.name != "build":
            (directory / path.relative_to(PROJECT)).symlink_to(path)


def copy_project(directory):
    """With its objects, but not the lists of their headers: only changed sources compile again."""
    for part in ("Documentation", "kmod", "scripts", "uapi", "userspace", "build/obj/kmod",
                 "build/obj/userspace"):
        shutil.copytree(PROJECT / part, directory / part, ignore=shutil.ignore_patterns("*.d"))
    shutil.copytree(PROJECT / "tests", directory / "tests")
    shutil.copy2(PROJECT / "Makefile", directory)


@host_only
@pytest.mark.parametrize("page", pages_to_run(in_vm=False))
def test_the_manual_shows_what_its_examples_print(page, tmp_path):
    files = listings(page)
    (copy_project if files else link_project)(tmp_path)
    for path, text in files.items():
        (tmp_path / path).write_text(text)
    for example in to_run(page, in_vm=False):
        check(example, tmp_path)


@pytest.mark.guest_only
@pytest.mark.heavy
@pytest.mark.parametrize("page", pages_to_run(in_vm=True))
def test_the_manual_shows_what_its_examples_print_in_the_vm(page):
    for example in to_run(page, in_vm=True):
        check(example, PROJECT)


@host_only
def test_every_exception_is_still_needed():
    assert [(page, start) for page, starts in ELSEWHERE.items() for start in starts
            if not any(example.command.startswith(start) for example in examples(page))] == []
