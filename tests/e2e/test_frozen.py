# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The ABI is what tests/frozen/ says, no less and no more."""

import runpy

import pytest


@pytest.mark.parametrize("part", [
    pytest.param("library", marks=pytest.mark.host_only),
    pytest.param("command", marks=pytest.mark.host_only),
    pytest.param("module", marks=pytest.mark.guest_only),
])
def test_the_abi_is_as_pinned(project, part):
    frozen = project / "tests" / "frozen"
    actual = runpy.run_path(frozen / "describe.py")["describe"](part)
    pinned = (frozen / f"{part}.txt").read_text().splitlines()
    changes = [f"- {line}" for line in sorted(set(pinned) - set(actual))]
    changes += [f"+ {line}" for line in sorted(set(actual) - set(pinned))]
    if changes:
        pytest.fail("\n".join(["The ABI has changed. For an addition, run 'make pin-abi'.",
                               *changes]), pytrace=False)


@pytest.mark.host_only
def test_the_kernels_structs_are_the_same_in_32_bits(project):
    """The module has one layout for both. Only the pod's structs, with pointers, may differ."""
    headers = "".join(path.read_text() for path in project.glob("uapi/linux/*.h"))
    for line in (project / "tests" / "frozen" / "library.txt").read_text().splitlines():
        if "in 32 bits" in line:
            name = line.split()[1].rstrip(":").split(".")[0]
            assert not line.startswith("constant") and f"struct {name} {{" not in headers, line
