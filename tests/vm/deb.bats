#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Builds the Debian packages, and has deb-guest install, use and purge them in one boot.

bats_require_minimum_version 1.5.0

setup_file()
{
	local fetched

	project=$(realpath "$BATS_TEST_DIRNAME/../..")
	version=$("$project/build/linkmmu" --version | cut -d ' ' -f 2)
	export project version
	exec </dev/null
	cd "$BATS_FILE_TMPDIR" || return

	env -u DEBFULLNAME -u DEBEMAIL make -s -C "$project" deb
	cp "$project"/build/deb/*.deb .
	fetched=$("$project/tests/vm/fetch" dkms)
	# DKMS builds for Debian 12's own kernel.
	"$project/scripts/vm" --kernel 6.1 --no-module --timeout 1500 -- \
		"$project/tests/vm/deb-guest" "$fetched"
}

setup()
{
	cd "$BATS_FILE_TMPDIR" || return
	exec </dev/null
}

# step NAME STATUS
# Sets 'output' to what that step of the guest printed, and fails unless it had that status.
step()
{
	output=$(<"$1")
	echo "$1: $output"
	[ "$(<"$1.status")" = "$2" ]
}

@test "there are two packages, and lintian has no error or warning for them" {
	local packages=(*.deb)

	[ "${packages[*]%_*}" = "linkmmu-dkms_$version linkmmu-tools_$version" ]
	lintian --fail-on error,warning "${packages[@]}"
}

@test "DKMS builds the module as the packages are installed" {
	step unpack 0
	step configure 0
	step dkms 0
	[[ $output == "linkmmu/$version, 6.1."*": installed" ]]
	step module 0
	grep -Eqx 'filename: +/lib/modules/[^/]+/updates/dkms/linkmmu\.ko' module
	grep -Eqx "version: +$version" module
}

@test "modprobe loads it, and udev gives the device to the group" {
	step load 0
	[ "$output" = "660 root linkmmu" ]
}

@test "a driver builds against the installed header and DKMS's Module.symvers, and loads" {
	step sample 0
	[[ $output != *undefined* ]]
}

@test "an ordinary member of the group runs the main job through the module" {
	step member 0
	[[ $output == *"kernel backend"*"1.415x"* ]]
}

@test "anyone else is told how to join" {
	step stranger 1
	[[ $output == *"Permission denied"*"usermod -aG linkmmu"* ]]
}

@test "purging unloads the module and leaves no file" {
	grep -qx /usr/bin/linkmmu files
	step purge 0
	step traces 0
	[ -z "$output" ]
}

@test "a maintainer's address that is none is refused, and the packages stay" {
	DEBEMAIL=nobody run -2 make -s -C "$project" deb
	[[ $output == *DEBEMAIL*nobody* ]]
	cmp linkmmu-dkms_*.deb "$project"/build/deb/linkmmu-dkms_*.deb
}
