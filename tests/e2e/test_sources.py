# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the sources promise: headers that any program can include, and a small shim."""

import subprocess

import pytest

pytestmark = pytest.mark.host_only

HEADERS = ["linkmmu.h", "linkmmu_pod.h", "linux/linkmmu.h", "linux/linkmmu_netlink.h"]


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "clang -xc++ -std=c++11"])
@pytest.mark.parametrize("header", HEADERS)
def test_a_public_header_compiles_alone(project, header, compiler):
    command = [*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only",
               "-Iuapi", "-Iuserspace/include", "-"]
    subprocess.run(command, input=f"#include <{header}>\n", text=True, cwd=project, check=True)


def test_the_shim_stays_under_300_lines(project):
    files = [path for path in (project / "userspace/lib/shim").rglob("*") if path.is_file()]
    assert 0 < sum(len(path.read_text().splitlines()) for path in files) < 300
