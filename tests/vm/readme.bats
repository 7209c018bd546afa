#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Does what README.md says, and holds its figures against what is printed.

bats_require_minimum_version 1.5.0

setup()
{
	cd "$BATS_TEST_DIRNAME/../.." || return
	exec </dev/null
}

# block HEADING LANGUAGE
# Prints the fenced blocks in that language under that heading of the README.
block()
{
	awk -v heading="$1" -v fence="\`\`\`$2" '
		/^```/ { wanted = !fenced && $0 == fence; fenced = !fenced; next }
		/^#/ && !fenced { here = $0 == heading }
		here && wanted' README.md | grep .
}

@test "make demo shows both runs and their walks, as the README has them" {
	local shown figures

	run -0 --separate-stderr make -s demo
	shown=$(block '# linkmmu' text | grep -vxF '...')
	diff <(echo "$shown") <(awk 'BEGIN { n = found = 0 } NR == FNR { wanted[n++] = $0; next }
		{ sub(/ +$/, "") } found < n && $0 == wanted[found] { print; found++ }' \
		<(echo "$shown") - <<<"$output")

	# Each run's slowdown, and its walks as the sum of its histogram's bars.
	figures=$(awk '/^\$ / { run++ } $1 == "slowdown" { slowdown[run] = $2 }
		/^\[/ { bars[run] += $3 }
		END { for (i = 1; i <= run; i++) print slowdown[i], bars[i] }' <<<"$output")
	[ "$figures" = $'1.415x 16\n2.457x 3072' ]
}

@test "the commands for a VM of your own work in a guest without the module" {
	local commands

	commands=$(block '### In a VM of your own' sh)
	# What does not depend on the kernel is far quicker to build on the host.
	make -s man
	rm -f build/linkmmu.ko
	# The guest's user is root, and the host may have no sudo to lend it.
	run -0 scripts/vm --kernel 6.1 --no-module -- bash -ec \
		"sudo() { \"\$@\"; }; test ! -e /dev/linkmmu; $commands"
	[[ $output == *"MODULE  build/linkmmu.ko"*"kernel backend"*"1.415x"*"@ns:"* ]]
	[ "$(awk '/^\[/ { walks += $3 } END { print walks }' <<<"$output")" = 3072 ]
}

@test "without headers, make says so and builds a tool that needs no root" {
	local commands copy=$BATS_TEST_TMPDIR

	commands=$(block '### Without root' sh)
	# The objects come along to save time.
	mkdir "$copy/build"
	cp -a Documentation Makefile kmod scripts tests uapi userspace "$copy"
	cp -a build/obj "$copy/build"
	cd "$copy"
	KDIR=$copy/no-headers run -0 bash -ec "$commands"
	[[ $output == *headers*"$copy/no-headers"*"local backend"*"1.415x"* ]]
	[ ! -e build/linkmmu.ko ]
}
