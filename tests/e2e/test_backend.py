# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The choice of backend, and what the kernel backend needs of the process."""

import json
import os
import resource
from pathlib import Path

import pytest

from conftest import names

guest_only = pytest.mark.guest_only

DEVICE = "/dev/linkmmu"
RUN = "run alltoall --gpus 40 --size 40 --json".split()
NOBODY = 65534


def file_limit(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture
def no_device(linkmmu):
    """In a guest, moves the device node aside for the test."""
    if linkmmu.backend == "kernel":
        os.rename(DEVICE, f"{DEVICE}.aside")
        yield
        os.rename(f"{DEVICE}.aside", DEVICE)
    else:
        assert not os.path.exists(DEVICE), "load the module in the test VM only"
        yield


@pytest.fixture
def as_nobody(linkmmu):
    """Arguments for a run without privilege, by a user who may not reach the project."""
    with open(linkmmu.path, "rb") as program:
        yield {"executable": f"/proc/self/fd/{program.fileno()}", "pass_fds": [program.fileno()],
               "user": NOBODY, "group": NOBODY, "extra_groups": []}


@pytest.fixture
def device_open_to_all():
    mode = os.stat(DEVICE).st_mode
    os.chmod(DEVICE, 0o666)
    yield
    os.chmod(DEVICE, mode)


@guest_only
def test_the_device_is_used_if_it_exists(linkmmu):
    result = linkmmu(*RUN, backend=None)
    assert (json.loads(result.stdout)["backend"], result.stderr) == ("kernel", "")


@pytest.mark.heavy
def test_without_the_device_local_is_used_and_one_line_says_so(linkmmu, no_device):
    result = linkmmu(*RUN, backend=None)
    assert json.loads(result.stdout)["backend"] == "local"
    assert result.stderr.count("\n") == 1 and "local backend" in result.stderr


@pytest.mark.heavy
def test_a_missing_module_gets_the_remedy(linkmmu, no_device):
    error = linkmmu.refuses(*RUN, backend="kernel")
    assert DEVICE in error and "modprobe linkmmu" in error and "--backend local" in error


@guest_only
@pytest.mark.heavy
def test_a_device_that_does_not_open_gets_the_remedy(linkmmu, as_nobody):
    error = linkmmu.refuses(*RUN, backend=None, status=1, **as_nobody)
    assert "Permission denied" in error
    assert all(way in error for way in ("usermod -aG linkmmu", "sudo", "--backend local"))


@guest_only
@pytest.mark.heavy
def test_the_largest_pod_runs_under_a_low_open_file_limit(linkmmu, tmp_path):
    """A ring, since an all-to-all's million transfers take a minute under emulation."""
    step = '<step s="{}" type="{}" srcbuf="i" srcoff="0" dstbuf="o" dstoff="0" cnt="1"' \
           ' depid="-1" deps="-1" hasdep="0"/>'
    ranks = "".join(f'<gpu id="{rank}" i_chunks="1" o_chunks="1" s_chunks="0">'
                    f'<tb id="0" send="{(rank + 1) % 1024}" recv="{(rank - 1) % 1024}" chan="0">'
                    f'{step.format(0, "s")}{step.format(1, "r")}</tb></gpu>'
                    for rank in range(1024))
    path = tmp_path / "ring.xml"
    path.write_text('<algo name="ring" proto="Simple" nchannels="1" nchunksperloop="1"'
                    f' ngpus="1024" coll="custom" inplace="0">{ranks}</algo>')
    run = linkmmu.json("run", "--msccl", path, "--size", 256, preexec_fn=file_limit(64, 64))
    assert (run["gpus"], run["requests_sent"], run["outcomes"]["walk"]) == (1024, 1024, 256)


@guest_only
@pytest.mark.heavy
def test_a_user_can_raise_only_the_soft_limit(linkmmu, as_nobody, device_open_to_all):
    result = linkmmu(*RUN, preexec_fn=file_limit(20, 64), **as_nobody)
    assert json.loads(result.stdout)["gpus"] == 40
    error = linkmmu.refuses(*RUN, preexec_fn=file_limit(20, 30), status=1, **as_nobody)
    assert names(error, "40 Link MMUs", "open-file limit", "hard", 30)


@guest_only
@pytest.mark.heavy
def test_the_limit_on_instances_is_named_with_its_remedy(linkmmu):
    parameter = Path("/sys/module/linkmmu/parameters/max_user_instances")
    original = parameter.read_text()
    parameter.write_text("1")
    try:
        errors = [linkmmu.refuses(*RUN, status=1)]
        with open(DEVICE):
            errors.append(linkmmu.refuses(*RUN, status=1))
    finally:
        parameter.write_text(original)
    assert all(parameter.name in error and str(parameter.parent) in error for error in errors)
