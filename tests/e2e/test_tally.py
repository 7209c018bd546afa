# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The test runner's counting: nothing that goes wrong may pass."""

import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.host_only

TWO_OK = "1..2\nok 1 - a\nok 2 - b"
SOME_TESTS = """
import pytest

def test_our_own(): pass
def test_one_of_theirs(shared_inputs): pass
def test_another_of_theirs(shared_inputs): pass

@pytest.mark.guest_only
def test_one_that_would_not_run_here(shared_inputs): pass
"""


def suite(name, output, status=0):
    return f"@@ begin {name}\n{output}\n@@ end {status} 1\n"


@pytest.mark.parametrize("log, job_status, counts", [
    pytest.param(suite("abi", f"{TWO_OK}\n{TWO_OK}"), 0, "4 0", id="two groups"),
    pytest.param(suite("abi", "1..2\nok 1 - a\nnot ok 2 - b", 1), 0, "1 1", id="failure"),
    pytest.param(suite("abi", TWO_OK, 139), 0, "2 1", id="crash"),
    pytest.param(suite("abi", "1..2\nok 1 - a"), 0, "1 1", id="early exit"),
    pytest.param(suite("abi", ""), 0, "0 1", id="no test"),
    pytest.param(suite("vm.bats", "1..2\nok 1 a\nok 2 b # skip"), 0, "1 1", id="TAP skip"),
    pytest.param(suite("abi", TWO_OK), 125, "2 1", id="the guest fails afterwards"),
    pytest.param(f"@@ begin abi\n{TWO_OK}\n", 0, "2 1", id="cut short"),
    pytest.param("", 0, "0 1", id="silence"),
    pytest.param(suite("e2e", "7 passed, 3 deselected in 61.50s (0:01:01)"), 0, "7 0", id="pytest"),
    pytest.param(suite("e2e", "2 failed, 7 passed, 1 error in 1.5s", 1), 0, "7 3", id="errors"),
    pytest.param(suite("e2e", "7 passed, 1 skipped in 1.5s"), 0, "7 1", id="pytest skip"),
    pytest.param(suite("e2e", "3 deselected in 1.5s"), 0, "0 1", id="all deselected"),
])
def test_a_jobs_log_is_counted(project, log, job_status, counts):
    result = subprocess.run(
        ["awk", "-v", f"job_status={job_status}", "-f", project / "tests/lib/tally.awk"],
        input=f"@@ expect 1\n{log}", capture_output=True, text=True, check=True)
    assert result.stdout.split()[:2] == counts.split()


@pytest.mark.parametrize("present, passed, left_out", [(True, 3, []), (False, 1, ["2"])])
def test_the_summary_says_when_other_peoples_files_are_missing(project, tmp_path, present, passed,
                                                               left_out):
    copy = tmp_path / "project"
    (copy / "tests/e2e").mkdir(parents=True)
    for path in "scripts/lib", "tests/lib":
        shutil.copytree(project / path, copy / path)
    for path in "tests/run", "tests/e2e/conftest.py", "tests/e2e/pytest.ini":
        shutil.copy(project / path, copy / path)
    (copy / "Makefile").write_text("test-programs:\n")
    (copy / "tests/e2e/test_some.py").write_text(SOME_TESTS)
    if present:
        (tmp_path / "shared/inputs").mkdir(parents=True)

    output = subprocess.check_output([copy / "tests/run", "e2e"], text=True)
    assert output.splitlines()[-1] == f"{passed} passed, 0 failed"
    assert re.findall(r"(\d+) tests on other people's files", output) == left_out
