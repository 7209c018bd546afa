# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What scripts/setup and scripts/kernel do and say on other machines, which mocks stand in for."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.host_only

DEBIAN_12 = 'PRETTY_NAME="Debian 12"\nID=debian\nVERSION_ID="12"\n'
DEBIAN_13 = 'PRETTY_NAME="Debian 13"\nID=debian\nVERSION_ID="13"\n'
DEBIAN_SID = 'PRETTY_NAME="Debian sid"\nID=debian\n'
MINT = 'PRETTY_NAME="Linux Mint"\nID=linuxmint\nID_LIKE="ubuntu debian"\n'
FEDORA = 'PRETTY_NAME="Fedora Linux"\nID=fedora\n'
BASICS = "awk cat chmod dirname env flock grep mkdir realpath rm sed sort touch tr".split()
BUILD_PROGRAMS = ["gcc", "make", "pkg-config", "help2man", "protoc", "protoc-gen-c"]


class Machine:
    """Has only the programs that it is given, and a user who is not root."""

    def __init__(self, project, home):
        self.project, self.home = project, home
        for name in BASICS:
            (home / name).symlink_to(shutil.which(name))
        (home / "calls").touch()
        self.add("id", script="echo 1000")

    def add(self, *names, script=""):
        for name in names:
            (self.home / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.home / name).chmod(0o755)

    def add_apt(self, installed="", offered=""):
        """Installing a package makes a program of its name."""
        self.add("dpkg-query", script=f"printf 'installed %s\\n' {installed}")
        self.add("apt-cache", script=f"printf '%s:\\n  Candidate: 1\\n' {offered}")
        self.add("apt-get", script='cd "$HOME"; echo "$*" >>calls; case "$*" in *" install "*)\n'
                 'shift 6; touch "$@"; chmod +x "$@"; esac')

    def installs(self):
        calls = (self.home / "calls").read_text().splitlines()
        return [call.split("--no-install-recommends ")[1] for call in calls if " install " in call]

    def run(self, os_release, command, status, **variables):
        """What it says."""
        (self.home / "os-release").write_text(os_release)
        script, *args = command.split()
        result = subprocess.run(
            [self.project / "scripts" / script, *args], capture_output=True, text=True,
            env={"PATH": self.home, "HOME": self.home,
                 "LINKMMU_TEST_OS_RELEASE": self.home / "os-release", **variables})
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        return result.stderr


@pytest.fixture
def machine(project, tmp_path):
    return Machine(project, tmp_path)


@pytest.mark.parametrize("os_release", [DEBIAN_12, DEBIAN_13], ids=["12", "13"])
def test_debian_gets_the_missing_packages_through_sudo(machine, os_release):
    machine.add_apt(installed="perl")
    machine.add("sudo", script='echo sudo >>"$HOME/calls"; exec "$@"')
    machine.run(os_release, "setup manual", 0)
    assert machine.installs() == ["python3-sphinx xz-utils"]
    assert (machine.home / "calls").read_text().count("sudo") == 2


def test_nothing_is_asked_of_root_if_nothing_is_missing(machine):
    machine.add_apt(installed="perl python3-sphinx xz-utils")
    assert machine.run(DEBIAN_12, "setup manual", 0) == ""


@pytest.mark.parametrize("sudo", ["absent", "refuses"])
def test_without_sudo_the_command_for_root_is_given(machine, sudo):
    machine.add_apt(installed="perl")
    if sudo == "refuses":
        machine.add("sudo", script="exit 1")
    assert ("\n    apt-get update && apt-get install --no-install-recommends"
            " python3-sphinx xz-utils\n") in machine.run(DEBIAN_12, "setup manual", 1)
    assert machine.installs() == []


def test_another_distribution_is_told_only_what_it_lacks(machine):
    machine.add("gcc", "make", "protoc", "protoc-gen-c")
    machine.add("pkg-config", script='[ "$2" != inih ]')
    message = machine.run(FEDORA, "setup build", 1)
    assert "Fedora Linux" in message
    assert [" ".join(line.split()) for line in message.splitlines() if "(Debian: " in line] == [
        "the program help2man (Debian: help2man)",
        "the pkg-config module inih (Debian: libinih-dev)"]


def test_another_distribution_that_has_everything_goes_on(machine):
    machine.add(*BUILD_PROGRAMS)
    assert machine.run(FEDORA, "setup build", 0) == ""


@pytest.mark.parametrize("os_release", [MINT, DEBIAN_SID], ids=["Mint", "sid"])
def test_a_relative_of_debian_gets_what_its_apt_has_and_is_told_the_rest(machine, os_release):
    machine.add("gcc", "pkg-config", "protoc", "protoc-gen-c")
    machine.add_apt(installed="gcc pkg-config", offered="make libinih-dev")
    machine.add("sudo", script='exec "$@"')
    message = machine.run(os_release, "setup build", 1)
    assert machine.installs() == ["libinih-dev make"]
    assert message.count("(Debian: ") == 1 and "(Debian: help2man)" in message


def test_ubuntu_gets_its_own_names_and_not_debians_keyring(machine):
    machine.add_apt(offered="make chromium-browser linux-tools-generic debian-archive-keyring")
    machine.add("sudo", script='exec "$@"')
    assert "keyring" not in machine.run(MINT, "setup test", 1)
    assert machine.installs() == ["chromium-browser linux-tools-generic make"]


def test_whatever_counts_as_a_package_elsewhere_is_here_with_the_package(project, tmp_path):
    """A package without a row of evidence must have a program of its own name."""
    (tmp_path / "os-release").write_text(FEDORA)
    (tmp_path / "dpkg-query").symlink_to(shutil.which("true"))
    subprocess.run([project / "scripts/setup", "test"], check=True, env={
        "PATH": f"{tmp_path}:/usr/local/bin:/usr/bin:/bin",
        "LINKMMU_TEST_OS_RELEASE": tmp_path / "os-release"})


def test_where_apt_has_no_debian_the_kernels_need_a_mirror(machine):
    machine.add("dpkg-deb", "apt-cache", "apt-get")
    assert "export LINKMMU_DEBIAN_MIRROR=URL" in machine.run(FEDORA, "kernel source", 1)


@pytest.mark.parametrize("os_release, suite", [(MINT, "bookworm"), (DEBIAN_13, "trixie")],
                         ids=["Mint", "Debian 13"])
def test_a_mirror_that_the_user_names_is_used(machine, os_release, suite):
    machine.add("dpkg-deb", "apt-cache")
    machine.add("apt-get", script='cat "${2%/*}/sources.list" >"$HOME/calls"; exit 1')
    assert "cannot fetch the package lists" in machine.run(
        os_release, "kernel source", 1, LINKMMU_DEBIAN_MIRROR="file:///mirror/")
    assert [line.split("] ")[1] for line in (machine.home / "calls").read_text().splitlines()] == [
        f"file:///mirror/debian {suite} main",
        f"file:///mirror/debian-security {suite}-security main"]


def test_debian_13_takes_linux_6_1_from_debian_12_at_its_own_mirrors(machine):
    machine.add("dpkg-deb", "apt-cache", "depmod", "xz", "zstd")
    machine.add("apt-get", script="""case "$*" in
        *"Label: Debian") echo file:///near/ ;;
        *"Label: Debian-Security") echo file:///safe/ ;;
        *) ! cat "${2%/*}/sources.list" >"$HOME/calls" ;; esac""")
    machine.run(DEBIAN_13, "kernel path 6.1", 1)
    assert [line.split("] ")[1] for line in (machine.home / "calls").read_text().splitlines()] == [
        "file:///near/ bookworm main", "file:///safe/ bookworm-security main"]


@pytest.mark.parametrize("name", ["a b", "o'neill", "a:b"])
def test_a_home_that_kbuild_cannot_work_in_is_refused_with_the_remedy(machine, name):
    message = machine.run(DEBIAN_12, "kernel path 6.12", 1, HOME=machine.home / name)
    assert f"{name}/.cache/linkmmu" in message and "export LINKMMU_CACHE=" in message
    assert not (machine.home / name).exists()
