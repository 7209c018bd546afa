# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
#
# The kernel cache, and downloads into it. An entry is a directory that appears whole or not at
# all and never changes afterwards, so readers need no lock.

cache=$(realpath -m "${LINKMMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/linkmmu}")

# with_staging LOCK FUNCTION [ARGUMENT...]
# Runs FUNCTION in an empty directory, $staging, that belongs to the holder of LOCK.
with_staging()
{
	(stage "$@")
}

stage()
{
	[[ $cache != *[[:space:]:]* ]] ||
		die "Kbuild cannot work in '$cache'; set LINKMMU_CACHE to a path without ' ' or ':'"
	mkdir -p "$cache/work" || die "cannot write to $cache; set LINKMMU_CACHE"
	exec {lock}>"$cache/work/$1.lock"
	if ! flock -n "$lock"; then
		say "waiting for another process that is preparing '$1'"
		flock "$lock"
	fi

	staging=$cache/work/$1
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

# Package lists of our own need no root, and are never so old that their files are gone.
staged_apt()
{
	"$1" -o Dir::State::Lists="$staging/apt/lists" -o Dir::Cache="$staging/apt" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "${@:2}"
}

fetch_package_lists()
{
	if ! type -P apt-get >/dev/null; then
		die "the kernels are Debian 12 packages, and this machine has no apt-get"
	fi
	mkdir -p "$staging"/apt/{lists,archives}/partial
	# The system's hooks would try to tidy the system's directories.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success \
		>"$staging/apt/no-hooks.conf"
	staged_apt apt-get -c "$staging/apt/no-hooks.conf" -qq update --error-on=any ||
		die "cannot fetch the package lists"
}

# package_field PACKAGE FIELD
package_field()
{
	staged_apt apt-cache show --no-all-versions "$1" 2>/dev/null |
		sed -n "s/^$2: //p" | grep . ||
		die "apt does not offer $1; it needs Debian 12's main and security archives"
}

# dependency_of PACKAGE PATTERN
dependency_of()
{
	package_field "$1" Depends | grep -oE "$2" || die "$1 depends on nothing like $2"
}

# unpack_packages DIRECTORY PACKAGE...
unpack_packages()
{
	local archive

	say "downloading ${*:2}"
	staged_apt apt-get -qq download "${@:2}" || die "the download failed"
	for archive in ./*.deb; do
		dpkg-deb -x "$archive" "$1"
		rm "$archive"
	done
}
