#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Installs from a clone, deletes the clone, and uses what is left. See Documentation/install.rst.

bats_require_minimum_version 1.5.0
load installed

# Of the working tree, so that what is not yet committed is tested, and what git ignores is not.
clone_project()
{
	local origin=$BATS_FILE_TMPDIR/origin.git
	local git=(env GIT_CONFIG_GLOBAL=/dev/null git -c user.name=test -c user.email=)

	"${git[@]}" init -q --bare "$origin"
	"${git[@]}" -C "$project" --git-dir="$origin" --work-tree=. add -A
	"${git[@]}" -C "$project" --git-dir="$origin" --work-tree=. commit -qm 'The working tree'
	"${git[@]}" clone -q "file://$origin" "$1"
}

setup_file()
{
	local clone=$BATS_FILE_TMPDIR/clone

	project=$(realpath "$BATS_TEST_DIRNAME/../..")
	export project headers prefix="$BATS_FILE_TMPDIR/a user's prefix" modules=$BATS_FILE_TMPDIR/root
	headers=$("$project/scripts/kernel" headers 6.12)
	clone_project "$clone"
	cd "$clone" || return

	# Optimising would only lengthen the build.
	make -s -j"$(nproc)" module KDIR="$headers"
	make -s -j"$(nproc)" CFLAGS=-O0 install PREFIX="$prefix"
	make -s -j"$(nproc)" -C "$headers" M="$PWD"
	make -s -C "$headers" M="$PWD" modules_install INSTALL_MOD_PATH="$modules" \
		CONFIG_MODULE_SIG_ALL= CONFIG_MODULE_COMPRESS_ALL=
	git status --porcelain >"$BATS_FILE_TMPDIR/left-in-clone"
	cd /
	rm -rf "$clone"
}

setup()
{
	cd "$BATS_TEST_TMPDIR" || return
	exec </dev/null
	PATH=$prefix/bin:$PATH
	stage="$BATS_TEST_TMPDIR/a stage"
}

in_project()
{
	make -s -C "$project" "$@"
}

files_under()
{
	# Which Module.symvers there are depends on what has been built.
	find "$1" ! -type d ! -name Module.symvers -printf '%P\n' | sort
}

# block LANGUAGE
# Prints that block from the manual's section on programs.
block()
{
	awk -v start=".. code-block:: $1" '/^A program of your own/ { here = 1 }
		/^[^ ]/ { wanted = here && $0 == start; next }
		wanted { print substr($0, 5) }' "$project/Documentation/install.rst"
}

@test "the main job and its report work without the clone, and write nothing under the prefix" {
	local before

	before=$(files_under "$prefix")
	linkmmu run alltoall --gpus 16 --size 1M --backend local --json >result.json
	holds '(.slowdown * 1000 | round) == 1415'
	check_report "$prefix" '1\.415'
	[ "$(files_under "$prefix")" = "$before" ]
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

@test "the manual's text is there, with its generated pages" {
	diff <(cd "$project/Documentation" && ls -- *.rst generated/*) \
		<(files_under "$prefix/share/doc/linkmmu")
}

@test "the manual's program builds with pkg-config, and needs the versioned library" {
	export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib

	block c >hello.c
	# The quoting that pkg-config gives this prefix takes a second reading, as make gives it.
	eval "cc -Wall -Wextra -Werror hello.c $(pkg-config --cflags --libs linkmmu) -o hello"
	run -0 ./hello
	[ "$output" = "$(block text | grep .)" ]
	run -0 objdump -p hello
	[[ $output == *"required from liblinkmmu.so.1:"*"LINKMMU_1.0"* ]]
	[ "linkmmu $(pkg-config --modversion linkmmu)" = "$(linkmmu --version)" ]
}

@test "man finds the pages from the command's place, and bash the completion" {
	run -0 env -u MANPATH man -w linkmmu
	[ "$output" = "$prefix/share/man/man1/linkmmu.1" ]
	run -0 env -u MANPATH man -w linkmmu_pod_revoke
	[ "$output" = "$prefix/share/man/man3/liblinkmmu.3" ]
	XDG_DATA_DIRS=$prefix/share run -0 bash -c \
		'. /usr/share/bash-completion/bash_completion; __load_completion linkmmu; complete -p linkmmu'
	[[ $output == *"-F _linkmmu "* ]]
}

@test "the kernel's own out-of-tree build gives a module that the installed tools can trace" {
	[ ! -s "$BATS_FILE_TMPDIR/left-in-clone" ]
	cd "$project"
	# shellcheck disable=SC2016 # for the guest's shell
	run -0 --separate-stderr scripts/vm --no-module -- bash -ec '
		depmod -b "$2" 2>/dev/null
		modprobe -d "$2" linkmmu
		echo "linkmmu $(</sys/module/linkmmu/version)"
		cd "$1/bin"
		../share/linkmmu/bpftrace/walk_latency.bt -c "./linkmmu run alltoall --gpus 16 --size 1M"
		' - "$prefix" "$modules"
	[[ $output == "$(linkmmu --version)"*"kernel backend"*"1.415x"* ]]
	[ "$(awk '/^\[/ { walks += $3 } END { print walks }' <<<"$output")" = 16 ]
}

@test "the installed sample builds as any driver would, and runs" {
	# Kbuild cannot take the space in the prefix.
	cp -r "$prefix/share/linkmmu/driver" .
	grep -q linkmmu_dev_create driver/*/Module.symvers
	make -s -C driver/sample KDIR="$headers" driverdir="$PWD/driver"
	run -0 --separate-stderr "$project/scripts/vm" -- sh -c \
		'insmod driver/sample/linkmmu_sample.ko && driver/sample/try_revoke'
	[[ $output == *"no harm"* ]]
}

@test "DESTDIR stages the same files for everyone to read, and none of them names it" {
	(umask 077 && in_project install DESTDIR="$stage" PREFIX=/opt/linkmmu)
	diff <(files_under "$prefix") <(files_under "$stage/opt/linkmmu")
	[ "$(files_under "$stage" | wc -l)" = "$(files_under "$prefix" | wc -l)" ]
	[ -z "$(find "$stage" ! -perm -444 -o -type d ! -perm -111)" ]
	run -1 grep -rlF "$stage" "$stage"
	grep -qx 'libdir=/opt/linkmmu/lib' "$stage/opt/linkmmu/lib/pkgconfig/linkmmu.pc"
	grep -q 'GROUP="linkmmu"' "$stage/opt/linkmmu/lib/udev/rules.d/60-linkmmu.rules"
}

@test "uninstall removes what was installed, and nothing of the user's" {
	local variables=(DESTDIR="$stage" PREFIX=/usr LIBDIR=/usr/lib64)

	mkdir -p "$stage/usr/bin"
	chmod 750 "$stage/usr/bin"
	in_project install "${variables[@]}"
	[ -e "$stage/usr/lib64/liblinkmmu.so" ]
	touch "$stage/usr/bin/other" "$stage/usr/share/linkmmu/presets/mine.ini"
	in_project uninstall "${variables[@]}"
	[ "$(files_under "$stage")" = $'usr/bin/other\nusr/share/linkmmu/presets/mine.ini' ]
	[ "$(stat -c %a "$stage/usr/bin")" = 750 ]

	rm "$stage/usr/share/linkmmu/presets/mine.ini"
	in_project uninstall "${variables[@]}"
	[ -z "$(find "$stage" -name '*linkmmu*')" ]
}

@test "a place that cannot work is refused before anything is installed" {
	run -2 in_project install DESTDIR="$stage/" PREFIX=relative
	[[ $output == *absolute* ]]
	run -2 in_project install DESTDIR="$stage" DATADIR=/elsewhere
	[[ $output == *DATADIR*BINDIR/../share* ]]
	[ ! -e "$stage" ]

	mkdir "$stage"
	touch "$stage/share"
	run -2 in_project install PREFIX="$stage"
	[[ $output == *"$stage/share"*directory* ]]
	[ "$(files_under "$stage")" = share ]
}
