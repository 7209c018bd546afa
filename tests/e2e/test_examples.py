# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The examples in the help texts and in the manual run, and print what the manual shows."""

import os
import re
import subprocess

import pytest

pytestmark = pytest.mark.host_only

# In a literal block: "$ COMMAND", and below it its output, if that is shown.
TRANSCRIPT = re.compile(r"^ {4}\$ (.*)\n((?:\n*^ {4}(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.fixture
def shell(linkmmu, project):
    def run(command):
        path = f"{linkmmu.path.parent}:{os.environ['PATH']}"
        result = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=project, text=True,
                                env={**os.environ, "PATH": path}, capture_output=True)
        assert result.returncode == 0 and result.stdout, f"{command}\n{result.stderr}"
        return result.stdout
    return run


def test_every_help_text_has_examples_that_run(shell):
    commands = re.findall(r"^  (\w+)  ", shell("linkmmu --help"), re.MULTILINE)
    assert {"run", "replay", "keys"} <= set(commands)
    # These need the module; test_live_commands.py runs their examples.
    for command in sorted(set(commands) - {"list", "stats", "tune", "flush", "monitor"}):
        examples = shell(f"linkmmu {command} --help").split("\nExamples:\n")[1].splitlines()
        assert examples
        for example in examples:
            shell(example)


@pytest.mark.parametrize("page", ["abi.rst", "commands.rst", "fabrics.rst", "keys.rst", "model.rst",
                                  "moe.rst", "report.rst", "sweeps.rst",
                                  "sizing.rst", "warming.rst", "workloads.rst"])
def test_the_manual_shows_what_its_examples_print(shell, project, page):
    transcripts = TRANSCRIPT.findall((project / "Documentation" / page).read_text())
    assert transcripts
    for command, shown in transcripts:
        printed = shell(command)
        if shown:
            assert printed == re.sub(r"(?m)^ {4}", "", shown), command


def test_the_manual_lists_every_key_as_the_command_does(linkmmu, project):
    page = (project / "Documentation" / "keys.rst").read_text()
    rows = re.findall(r"^``(\S+)`` +(\S+) +(published|assumed|fitted) +(.*)$", page, re.MULTILINE)
    listed = linkmmu("keys", backend=None).stdout.splitlines()[1:]
    assert rows == [tuple(line.split(maxsplit=3)) for line in listed]


def test_the_manual_names_every_json_field(linkmmu, project):
    page = (project / "Documentation" / "commands.rst").read_text()
    run = linkmmu.alltoall(8, "4K", "", "--verify")
    fields = [*run, *run["round_trip_ns"], *run["outcomes"], *run["counters"]]
    assert [field for field in fields if f"``{field}``" not in page] == []
