# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced after common.sh
#
# The kernel cache. An entry is a directory that appears whole or not at all and never changes
# afterwards, so readers need no lock.

cache=$(realpath -m "${LINKMMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/linkmmu}")
kernel_names=(6.1 6.12 latest debug arm64-4k arm64-16k arm64-64k)

is_kernel_name()
{
	[[ " ${kernel_names[*]} " == *" $1 "* ]]
}

check_cache_path()
{
	suits_kbuild "$cache" || die "the kernels cannot be kept in '$cache', as Kbuild does not work in
a path with spaces or punctuation. Choose another directory, for example:

    export LINKMMU_CACHE=/var/tmp/linkmmu-$(id -u)
"
}

# with_staging LOCK FUNCTION [ARGUMENT...]
# Runs FUNCTION in an empty directory, $staging, that belongs to the holder of LOCK.
with_staging()
{
	(stage "$@")
}

stage()
{
	mkdir -p "$cache/linkmmu-staging" || die "cannot write to $cache; set LINKMMU_CACHE"
	exec {lock}>"$cache/linkmmu-staging/$1.lock"
	if ! flock -n "$lock"; then
		say "waiting for another process that is preparing '$1'"
		flock "$lock"
	fi

	staging=$cache/linkmmu-staging/$1
	rm -rf "$staging"
	mkdir "$staging"
	trap 'rm -rf "$staging"' EXIT
	cd "$staging" || exit
	"${@:2}" >&2
}

# publish DIRECTORY ENTRY
publish()
{
	mv -T "$1" "$cache/$2"
}

# point_at ENTRY NAME
point_at()
{
	ln -s "$1" "$staging/link"
	mv -T "$staging/link" "$cache/$2"
}

# For the kernel's make, and a module's. A user's own compiler comes first.
use_arm64_compiler()
{
	local entry

	entry=$("$scripts/kernel" arm64) || exit "${failure_status:-1}"
	export ARCH=arm64 CROSS_COMPILE=${CROSS_COMPILE:-$entry/tools/usr/bin/aarch64-linux-gnu-}
}
