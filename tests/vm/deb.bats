#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Builds the Debian packages, and has deb-guest install, use and purge them in one boot.

bats_require_minimum_version 1.5.0
load installed

setup_file()
{
	local fetched

	project=$(realpath "$BATS_TEST_DIRNAME/../..")
	version=$("$project/build/linkmmu" --version | cut -d ' ' -f 2)
	export project version prefix=$BATS_FILE_TMPDIR/unpacked/usr
	exec </dev/null
	cd "$BATS_FILE_TMPDIR" || return

	env -u DEBFULLNAME -u DEBEMAIL make -s -C "$project" deb
	cp "$project"/build/deb/*.deb "$project/tests/samples/job_nccl.log" .
	# For the checks that need no module, which are far quicker on the host.
	dpkg-deb -x linkmmu-tools_*.deb unpacked
	fetched=$("$project/tests/vm/fetch" dkms)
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

@test "every preset works, built in and as a file" {
	check_presets "$prefix"
}

@test "the scenarios are there, and one runs and is reported" {
	check_scenarios "$prefix"
}

@test "each kind of trace is read" {
	check_traces "$prefix"
}

@test "topology and size answer, and the answer is reported" {
	check_topology_and_size "$prefix"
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

@test "a driver builds against the installed header and DKMS's Module.symvers, and runs" {
	step sample 0
	[[ $output != *undefined* && $output == *"no harm"* ]]
}

@test "an ordinary member of the group runs the main job through the module" {
	step member 0
	[[ $output == *"kernel backend"*"1.415x"* ]]
}

@test "the member sizes a Link MMU and prices a trace through the module, as the host does" {
	step size 0
	same_as_built "$prefix" size alltoall --gpus 8 --size 1M --runs 4 --backend local
	holds "$output as \$guest | \$guest.backend == \"kernel\" and \$guest.sizing == .sizing"
	step trace 0
	same_as_built "$prefix" run --nccl-log job_nccl.log --backend local
	holds "$output as \$guest | \$guest.backend == \"kernel\" and \$guest.time_ns == .time_ns"
}

@test "anyone else is told how to join" {
	step stranger 1
	[[ $output == *"Permission denied"*"usermod -aG linkmmu"* ]]
}

@test "purging unloads the module and leaves no file" {
	grep -qx /usr/bin/linkmmu files
	step purge 0
	step remains 0
	[ -z "$output" ]
}

@test "a maintainer's address that is none is refused, and the packages stay" {
	DEBEMAIL=nobody run -2 make -s -C "$project" deb
	[[ $output == *DEBEMAIL*nobody* ]]
	cmp linkmmu-dkms_*.deb "$project"/build/deb/linkmmu-dkms_*.deb
}
