# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
#
# Which distribution this is, and whether it has what a Debian package would provide.

# What shows that a package's equivalent is there, unless that is a program of the package's name.
declare -A evidence=(
	[apt]='program apt-get'
	[bash-completion]='file /usr/share/bash-completion/bash_completion'
	[binutils]='program ld'
	[build-essential]='program dpkg-buildpackage'
	[busybox-static]='static-program busybox'
	[debhelper]='program dh'
	[debian-archive-keyring]='file /usr/share/keyrings/debian-archive-keyring.gpg'
	[dh-dkms]='program dh_dkms'
	[dpkg]='program dpkg-deb'
	[gcc-12]='program gcc'
	[gcc-multilib]='compiler gcc -m32'
	[kmod]='program depmod'
	[libc6-dev]='compiler gcc'
	[libclang-rt-dev]='compiler clang -fsanitize=fuzzer-no-link,address'
	[libcmocka-dev]='pkg-config cmocka'
	[libcsv-dev]='compiler gcc -include csv.h -lcsv'
	[libelf-dev]='pkg-config libelf'
	[libexpat1-dev]='pkg-config expat'
	[libinih-dev]='pkg-config inih'
	[libjansson-dev]='pkg-config jansson'
	[libnl-genl-3-dev]='pkg-config libnl-genl-3.0'
	[libns3-dev]='pkg-config ns3-core'
	[libprotobuf-c-dev]='pkg-config libprotobuf-c'
	[libyajl-dev]='pkg-config yajl'
	[linux-perf]='program perf'
	[llvm]='program llvm-symbolizer'
	[man-db]='program man'
	[protobuf-c-compiler]='program protoc-gen-c'
	[protobuf-compiler]='program protoc'
	[python3]='file /usr/bin/python3'
	[python3-jsonschema]='python jsonschema'
	[python3-plotly]='python plotly'
	[python3-pyelftools]='python elftools'
	[python3-pytest]='python pytest'
	[python3-sphinx]='python sphinx'
	[python3-yaml]='python yaml'
	[qemu-system-arm]='program qemu-system-aarch64'
	[qemu-system-x86]='program qemu-system-x86_64'
	[xz-utils]='program xz'
	[zlib1g-dev]='pkg-config zlib'
)

# os_release KEY
os_release()
{
	sed -n "s/^$1=//p" "${LINKMMU_TEST_OS_RELEASE:-/etc/os-release}" 2>/dev/null | tr -d \"\'
}

is_debian_12()
{
	[[ $(os_release ID) == debian && $(os_release VERSION_ID) == 12 ]]
}

# A release whose names for packages scripts/setup knows.
is_debian()
{
	[[ $(os_release ID) == debian && $(os_release VERSION_ID) =~ ^1[23]$ ]]
}

# Or a derivative that uses Ubuntu's archive.
is_ubuntu()
{
	[[ " $(os_release ID) $(os_release ID_LIKE) " == *" ubuntu "* ]]
}

is_like_debian()
{
	[[ " $(os_release ID) $(os_release ID_LIKE) " =~ \ (debian|ubuntu)\  ]]
}

# is_there KIND NAME [FLAG...]
is_there()
{
	case $1 in
	program) sbin type -P "$2" ;;
	static-program) type -P "$2" && ! ldd "$(type -P "$2")" ;;
	file) [[ -e $2 ]] ;;
	pkg-config) pkg-config --exists "$2" ;;
	python) /usr/bin/python3 -c "import $2" ;;
	compiler) "${@:2}" -xc - -o /dev/null <<<$'#include <errno.h>\nint main(void) {}' ;;
	esac &>/dev/null
}

# describe_lacking PACKAGE...
# Prints a line for each package whose equivalent is not there.
describe_lacking()
{
	local package words
	local -A wordings=([program]='the program' [static-program]='a statically linked'
		[file]='the file' [pkg-config]='the pkg-config module'
		[python]='the Python module' [compiler]='the libraries for')

	for package; do
		read -ra words <<<"${evidence[$package]:-program $package}"
		is_there "${words[@]}" ||
			printf '    %-45s (Debian: %s)\n' "${wordings[${words[0]}]} ${words[*]:1}" "$package"
	done
}
