# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Runs build/linkmmu on the backend in LINKMMU_TEST_BACKEND, and picks the tests that fit it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SHARED_INPUTS = PROJECT.parent / "shared" / "inputs"
BACKEND = os.environ.get("LINKMMU_TEST_BACKEND")
HANG_SECONDS = 300
LEFT_OUT = pytest.StashKey[int]()

# The tests leave nothing in the tree, but this file was compiled before it could say so.
sys.dont_write_bytecode = not sys.pycache_prefix
shutil.rmtree(Path(__file__).parent / "__pycache__", ignore_errors=True)


def names(text, *causes):
    """Whether each is in the text as a whole: 4 is not in 64, nor ring in rings."""
    return all(re.search(rf"(?<!\w){re.escape(str(cause))}(?!\w)", text) for cause in causes)


class Linkmmu:
    """The command. Keyword arguments that are not named here go to subprocess.run()."""

    path = PROJECT / "build" / "linkmmu"
    backend = BACKEND

    def __call__(self, *args, status=0, backend=BACKEND, **how):
        """Runs it and checks the exit status. With backend=None there is no --backend."""
        command = [str(self.path), *map(str, args), *(["--backend", backend] if backend else [])]
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": PROJECT, **how}
        result = subprocess.run(command, encoding="utf-8", timeout=HANG_SECONDS, **how)
        assert result.returncode == status, f"{' '.join(command)}\n{result.stderr}"
        return result

    def json(self, *args, **how):
        """The one object that it prints under --json."""
        return json.loads(self(*args, "--json", **how).stdout)

    def alltoall(self, gpus, size, settings="", *args, **how):
        """The JSON of an all-to-all, with settings such as "walkers=1 page_size=4K"."""
        sets = [word for pair in settings.split() for word in ("--set", pair)]
        return self.json("run", "alltoall", "--gpus", gpus, "--size", size, *sets, *args, **how)

    def refuses(self, *args, status=2, **how):
        """Its error message; it must print nothing else."""
        result = self(*args, status=status, **how)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture(scope="session")
def linkmmu():
    return Linkmmu()


@pytest.fixture(scope="session")
def run(linkmmu):
    """The JSON of a workload such as "allreduce --algo tree", and settings as for alltoall()."""
    def run(workload, gpus, size, settings="", *args, **how):
        sets = [word for pair in settings.split() for word in ("--set", pair)]
        return linkmmu.json("run", *workload.split(), "--gpus", gpus, "--size", size, *sets, *args,
                            **how)
    return run


@pytest.fixture(scope="session")
def project():
    return PROJECT


@pytest.fixture(scope="session")
def shared_inputs():
    """Other people's files, kept beside the project. Without them, their tests are left out."""
    return SHARED_INPUTS


def pytest_configure():
    if BACKEND not in ("kernel", "local"):
        raise pytest.UsageError("set LINKMMU_TEST_BACKEND to kernel or local")


def fits(item):
    unfit = ["host_only" if BACKEND == "kernel" else "guest_only"]
    if os.environ.get("LINKMMU_TEST_LIGHT") == "1":
        unfit.append("heavy")
    return not any(item.get_closest_marker(name) for name in unfit)


def has_its_files(item):
    return "shared_inputs" not in item.fixturenames or SHARED_INPUTS.is_dir()


def keep(config, items, wanted):
    """Returns how many it has deselected."""
    others = [item for item in items if not wanted(item)]
    config.hook.pytest_deselected(items=others)
    items[:] = filter(wanted, items)
    return len(others)


# After -k and -m, so that only what would have run counts as left out.
@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    keep(config, items, fits)
    config.stash[LEFT_OUT] = keep(config, items, has_its_files)


def pytest_collection_finish():
    """tests/run compiles for a guest only what collecting needs. Debian has compiled the rest."""
    sys.pycache_prefix, sys.dont_write_bytecode = None, True
    os.environ.pop("PYTHONPYCACHEPREFIX", None)


def pytest_terminal_summary(terminalreporter, config):
    if count := config.stash.get(LEFT_OUT, 0):
        terminalreporter.write_line(
            f"Left out: {count} tests on other people's files, as there is no {SHARED_INPUTS}")
