# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# The kernel source, and the kernels that are built from it.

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

# wanted_options NAME
wanted_options()
{
	grep -hE '^(CONFIG_|# CONFIG_\w+ is not set$)' "$scripts"/guest/{base,"$1"}.config
}

# built_entry NAME SOURCE-DIRECTORY
built_entry()
{
	printf '%s-%s-%.12s\n' "$1" "${2##*/source-}" \
		"$(wanted_options "$1" | LC_ALL=C sort | sha256sum)"
}

logged()
{
	"$@" >>"$staging/log" 2>&1 && return
	tail -n 40 "$staging/log"
	die "the kernel's build failed in: $*"
}

# configure_kernel NAME
configure_kernel()
{
	local lost

	logged make tinyconfig
	wanted_options "$1" >wanted.config
	logged scripts/kconfig/merge_config.sh -m .config wanted.config
	logged make olddefconfig
	lost=$(
		grep '^CONFIG_' wanted.config | grep -vxFf .config || true
		sed -n 's/^# \(\w*\) is not set$/^\1=/p' wanted.config | grep -f - .config || true
	)
	[[ -z $lost ]] || die "Kconfig overrode these options of the kernel $1:" "${lost//$'\n'/ }"
}

# build_kernel NAME SOURCE-DIRECTORY ENTRY
build_kernel()
{
	local image=arch/x86/boot/bzImage minutes=15

	[[ ! -d $cache/$3 ]] || return 0
	require test gcc make bc bison flex perl xz lz4
	if [[ $1 == arm64-* ]]; then
		image=arch/arm64/boot/Image minutes=10
		use_arm64_compiler
	fi
	say "building the kernel $1, once: about $minutes CPU-minutes (log: $staging/log)"
	forget_parent_make
	mkdir linux entry
	tar -xf "$2"/linux.tar.* -C linux --strip-components=1 --no-same-owner
	cd linux || exit
	configure_kernel "$1"
	logged nice make -j"$(nproc)" "${image##*/}" modules

	# Keep only what boots and what builds modules: a twentieth of the tree. With a cross
	# compiler as CC, the script would build Kbuild's programs again, for the guest.
	logged make run-command \
		KBUILD_RUN_COMMAND="CC=gcc scripts/package/install-extmod-build $staging/entry/headers"
	cp .config System.map "$staging/entry/headers"
	cp $image "$staging/entry/image"
	cp include/config/kernel.release "$staging/entry/release"
	publish "$staging/entry" "$3"
}
