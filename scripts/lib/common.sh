# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
#
# Messages and locations shared by the scripts. Source it; do not run it.

project=$(realpath "${BASH_SOURCE[0]%/*}/../..")
# shellcheck disable=SC2034 # for the scripts that source this file
scripts=$project/scripts

# Debian keeps depmod and modinfo off an ordinary user's PATH.
sbin()
{
	PATH=$PATH:/usr/sbin:/sbin "$@"
}

say()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die()
{
	say "$@"
	exit "${failure_status:-1}"
}

usage_error()
{
	say "$* (see $0 --help)"
	exit 2
}

# require PURPOSE PROGRAM...
require()
{
	local purpose=$1 program

	for program in "${@:2}"; do
		sbin type -P "$program" >/dev/null ||
			die "$program is not installed; run scripts/setup $purpose"
	done
}

# suits_kbuild PATH
# Kbuild puts paths into makefiles and commands without quoting them.
suits_kbuild()
{
	[[ $1 != *[][[:space:]\"\'\`\\\#\$%\&\(\)*,:\;\<=\>?\|]* ]]
}

# A calling make's variables and job server are not meant for the builds started here.
forget_parent_make()
{
	unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES
}
