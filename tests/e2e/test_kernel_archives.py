# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Which kernels scripts/kernel takes on each distribution: the real apt, on tiny local archives."""

import hashlib
import io
import lzma
import os
import pathlib
import struct
import subprocess
import tarfile

import pytest

pytestmark = pytest.mark.host_only

DEBIAN_13 = 'ID=debian\nVERSION_ID="13"\n'
UBUNTU = 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n'
MINT = 'ID=linuxmint\nID_LIKE="ubuntu debian"\nVERSION_ID="22"\n'
SOURCE_FILES = [".clang-format", "COPYING", "LICENSES/x", "scripts/x", "Documentation/sphinx/x",
                "Documentation/netlink/x", "tools/net/ynl/x"]


def bzimage(kernel):
    """One setup sector, and the payload right behind it."""
    payload = lzma.compress(kernel) + struct.pack("<I", len(kernel))
    header = bytearray(1024)
    header[0x1f1] = 1
    struct.pack_into("<II", header, 0x248, 0, len(payload))
    return header + payload


def source_tarball(name):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:bz2") as tar:
        for path in SOURCE_FILES:
            tar.addfile(tarfile.TarInfo(f"{name}/{path}"))
    return data.getvalue()


class Host:
    """Has one archive in its sources, and no other within apt's reach."""

    def __init__(self, project, home):
        self.project, self.home, self.index = project, home, ""
        (home / "archive").mkdir()
        (home / "etc/apt.conf.d").mkdir(parents=True)
        (home / "etc/preferences.d").mkdir()
        (home / "etc/sources.list").write_text(f"deb [trusted=yes] file:{home}/archive ./\n")
        (home / "apt.conf").write_text(f'Dir::Etc "{home}/etc";\n')

    def offer(self, name, depends="libc6", files=()):
        """A file's content is bytes, or else the target of a link."""
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nDepends: {depends}\n"
        tree, deb = self.home / name, self.home / "archive" / f"{name}.deb"
        for path, content in {"DEBIAN/control": control.encode(), **dict(files)}.items():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                (tree / path).symlink_to(content)
            else:
                (tree / path).write_bytes(content)
        subprocess.run(["dpkg-deb", "--nocheck", "-Znone", "-b", tree, deb], check=True)
        self.index += (f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\n"
                       f"SHA256: {hashlib.sha256(deb.read_bytes()).hexdigest()}\n\n")
        (self.home / "archive/Packages").write_text(self.index)

    def offer_ubuntus_kernel(self, abi):
        release = f"{abi}-generic"
        self.offer("linux-image-generic", f"linux-image-{release}, linux-modules-extra-{release}")
        self.offer(f"linux-image-{release}", f"kmod, linux-modules-{release}",
                   {f"boot/vmlinuz-{release}": bzimage(b"Ubuntu's")})
        self.offer(f"linux-modules-{release}", files={f"lib/modules/{release}/modules.order": b""})
        self.offer(f"linux-headers-{release}", f"linux-headers-{abi}, libelf1t64", {
            f"usr/src/linux-headers-{release}/Makefile": f"../linux-headers-{abi}/Makefile"})
        self.offer(f"linux-headers-{abi}", files={f"usr/src/linux-headers-{abi}/Makefile": b"all:"})

    def kernel(self, os_release, *args, status=0):
        """The path that it prints, and what it says."""
        (self.home / "os-release").write_text(os_release)
        result = subprocess.run(
            [self.project / "scripts/kernel", *args], capture_output=True, text=True,
            env={"PATH": os.environ["PATH"], "HOME": self.home,
                 "APT_CONFIG": self.home / "apt.conf",
                 "LINKMMU_TEST_OS_RELEASE": self.home / "os-release"})
        assert result.returncode == status, result.stderr
        return pathlib.Path(result.stdout.strip()), result.stderr


@pytest.fixture
def host(project, tmp_path):
    return Host(project, tmp_path)


@pytest.mark.parametrize("os_release", [UBUNTU, MINT], ids=["Ubuntu", "Mint"])
def test_ubuntus_own_kernel_stands_in_for_the_default(host, os_release):
    host.offer_ubuntus_kernel("6.8.0-31")
    path, said = host.kernel(os_release, "path", "6.12")
    assert "6.8.0-31-generic stands in" in said
    assert (path / "release").read_text() == "6.8.0-31-generic\n"
    assert (path / "image").read_text() == "Ubuntu's"
    assert (path / "headers/Makefile").read_text() == "all:"
    assert (path / "lib/modules/6.8.0-31-generic").is_dir()


def test_the_debug_kernels_source_is_ubuntus_own(host):
    name = "linux-source-6.8.0"
    host.offer("linux-source", name)
    host.offer(name, files={f"usr/src/{name}/{name}.tar.bz2": source_tarball(name),
                            f"usr/src/{name}.tar.bz2": f"{name}/{name}.tar.bz2"})
    path, _ = host.kernel(UBUNTU, "source")
    assert all((path / name).exists() for name in SOURCE_FILES)
    assert tarfile.is_tarfile(path / "linux.tar.bz2")


@pytest.mark.parametrize("abi, name, cause", [("5.15.0-25", "6.12", "5.15.0-25"),
                                              ("6.8.0-31", "6.1", "Ubuntu's archive")])
def test_what_ubuntu_lacks_is_not_taken_from_debian_unasked(host, abi, name, cause):
    host.offer_ubuntus_kernel(abi)
    _, said = host.kernel(UBUNTU, "path", name, status=1)
    assert cause in said and "LINKMMU_DEBIAN_MIRROR" in said
    assert not (host.home / ".cache/linkmmu" / name).exists()


def test_debian_13_tests_on_its_own_kernel(host):
    release, common = "6.12.9+deb13-amd64", "linux-headers-6.12.9+deb13-common"
    host.offer("linux-image-amd64", f"linux-image-{release} (= 1)")
    host.offer(f"linux-image-{release}", files={
        f"boot/vmlinuz-{release}": bzimage(b"Debian's"),
        f"usr/lib/modules/{release}/modules.order": b""})
    host.offer(f"linux-headers-{release}", f"{common} (= 1), linux-kbuild-6.12.9, gcc-14", {
        f"usr/src/linux-headers-{release}/Makefile": f"include /usr/src/{common}/Makefile".encode(),
        f"usr/src/linux-headers-{release}/.kernelvariables": b"CC = $(CROSS_COMPILE)gcc-14\n"})
    host.offer(common, files={f"usr/src/{common}/Makefile": b"all: ; @echo built"})
    host.offer("linux-kbuild-6.12.9")
    path, _ = host.kernel(DEBIAN_13, "path", "6.12")
    assert (path / "image").read_text() == "Debian's"
    assert subprocess.check_output(["make", "-sC", path / "headers"]) == b"built\n"
