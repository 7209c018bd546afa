# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# Programs from a newer Debian than this machine's, run from the cache with their own libc.

# unpack_with_dependencies DIRECTORY PACKAGE...
unpack_with_dependencies()
{
	local archive

	say "downloading ${*:2}, and what they depend on"
	staged_apt apt-get -qq install --download-only --no-install-recommends -o Debug::NoLocking=1 \
		"${@:2}" || die "the download failed"
	for archive in "$staging"/apt/archives/*.deb; do
		dpkg-deb -x "$archive" "$1"
		rm "$archive"
	done
}

# wrap_programs DIRECTORY FINAL-DIRECTORY
# Puts a script in the place of each program, which starts it through the directory's own loader.
# gcc and objtool find their other parts by argv[0].
wrap_programs()
{
	local libraries=$2/usr/lib/x86_64-linux-gnu program

	while read -r program; do
		[[ $(head -c 4 "$1/$program" | tr -d '\0') == $'\x7fELF' ]] || continue
		mv "$1/$program" "$1/$program.elf"
		cat >"$1/$program" <<-EOF
		#!/bin/sh
		exec $libraries/ld-linux-x86-64.so.2 --library-path $libraries --argv0 "\$0" \\
		    $2/$program.elf "\$@"
		EOF
		chmod +x "$1/$program"
	done < <(cd "$1" && find usr/bin usr/libexec usr/lib/linux-kbuild-* -type f -executable \
		! -name '*.so*' | sort)
}
