# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# The kernel source, and the debug kernel that is built from it.

source_extracts=(.clang-format COPYING LICENSES scripts Documentation/sphinx Documentation/netlink
	tools/net/ynl)

source_package()
{
	if [[ $(kernel_origin) == ubuntu ]]; then
		dependency_of linux-source 'linux-source-[^ ,]+'
	else
		echo linux-source-6.12
	fi
}

fetch_source()
{
	local package entry archive

	fetch_package_lists
	package=$(source_package)
	entry=source-$(package_field "$package" Version)
	if [[ ! -d $cache/$entry ]]; then
		unpack_packages package "$package"
		# Debian's is a .tar.xz, and Ubuntu's a link to a .tar.bz2.
		archive=$(realpath "package/usr/src/$package".tar.*)
		mkdir entry
		tar -xf "$archive" -C entry --strip-components=1 --no-same-owner \
			"${source_extracts[@]/#/$package/}"
		mv "$archive" "entry/linux.tar.${archive##*.}"
		publish entry "$entry"
	fi
	point_at "$entry" source
}

debug_options()
{
	grep -E '^(CONFIG_|# CONFIG_\w+ is not set$)' "$scripts/guest/debug.config"
}

# debug_entry SOURCE-DIRECTORY
debug_entry()
{
	printf 'debug-%s-%.12s\n' "${1##*/source-}" "$(debug_options | LC_ALL=C sort | sha256sum)"
}

logged()
{
	"$@" >>"$staging/log" 2>&1 && return
	tail -n 40 "$staging/log"
	die "the debug kernel's build failed in: $*"
}

configure_debug_kernel()
{
	local lost

	logged make tinyconfig
	debug_options >wanted.config
	logged scripts/kconfig/merge_config.sh -m .config wanted.config
	logged make olddefconfig
	lost=$(
		grep '^CONFIG_' wanted.config | grep -vxFf .config || true
		sed -n 's/^# \(\w*\) is not set$/^\1=/p' wanted.config | grep -f - .config || true
	)
	[[ -z $lost ]] || die "Kconfig overrode these options of debug.config:" "${lost//$'\n'/ }"
}

# build_debug_kernel SOURCE-DIRECTORY ENTRY
build_debug_kernel()
{
	[[ ! -d $cache/$2 ]] || return 0
	require test gcc make bc bison flex perl xz lz4
	say "building the debug kernel, once: about 15 CPU-minutes (log: $staging/log)"
	forget_parent_make
	mkdir linux entry
	tar -xf "$1"/linux.tar.* -C linux --strip-components=1 --no-same-owner
	cd linux || exit
	configure_debug_kernel
	logged nice make -j"$(nproc)" bzImage modules

	# Keep only what boots and what builds modules: a twentieth of the tree.
	logged make run-command \
		KBUILD_RUN_COMMAND="scripts/package/install-extmod-build $staging/entry/headers"
	cp .config System.map "$staging/entry/headers"
	cp arch/x86/boot/bzImage "$staging/entry/image"
	cp include/config/kernel.release "$staging/entry/release"
	publish "$staging/entry" "$2"
}
