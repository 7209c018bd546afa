# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# The distribution's kernels, unpacked rather than installed, which would put them into /boot.

# PVH enters the ELF kernel directly, which saves seconds of emulated decompression.
extract_vmlinux()
{
	local setup_sectors offset length decompress

	# The fields are in the kernel's Documentation/arch/x86/boot.rst.
	setup_sectors=$(od -An -tu1 -j $((0x1f1)) -N1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N8 "$1")
	# The last four bytes are the uncompressed size.
	dd if="$1" of=payload bs=1M iflag=skip_bytes,count_bytes status=none \
		skip=$(((setup_sectors + 1) * 512 + offset)) count=$((length - 4))
	for decompress in xz zstd; do
		"$decompress" -dc <payload 2>/dev/null >"$2" && return
	done
	die "${1##*/} is compressed with neither xz nor zstd"
}

# packages_beside IMAGE-PACKAGE
# Prints the others that it takes to boot the kernel and to build modules for it.
packages_beside()
{
	local release=${1#linux-image-}

	echo "linux-headers-$release"
	dependency_of "linux-headers-$release" 'linux-headers-[^ ,]+'
	if [[ $(kernel_origin) == ubuntu ]]; then
		echo "linux-modules-$release"
	else
		dependency_of "linux-headers-$release" 'linux-kbuild-[^ ,]+'
	fi
}

# adapt_debian_headers DIRECTORY ENTRY
adapt_debian_headers()
{
	local compiler

	sed -i "s|/usr/src/|$cache/$2/usr/src/|g" "$1/Makefile"
	# Other distributions have no compiler of Debian's name for it.
	compiler=x86_64-linux-gnu-$(grep -m 1 -oE 'gcc-[0-9]+' "$1/.kernelvariables")
	type -P "$compiler" >/dev/null || sed -i /CROSS_COMPILE/d "$1/.kernelvariables"
}

# unpack_stock_kernel IMAGE-PACKAGE ENTRY
unpack_stock_kernel()
{
	local release=${1#linux-image-} others headers

	headers=linux-headers-$release
	others=$(packages_beside "$1")
	# shellcheck disable=SC2086 # a list
	unpack_packages root "$1" $others

	# Packages put modules in /lib or /usr/lib, depending on their age.
	mkdir -p entry/lib/modules
	mv "$(find root -type d -path "*/lib/modules/$release")" entry/lib/modules
	rm -f "entry/lib/modules/$release"/{build,source}
	mv root/usr entry
	[[ $(kernel_origin) == ubuntu ]] || adapt_debian_headers "entry/usr/src/$headers" "$2"
	# With this in place, a module's build would need pahole, for BTF that nothing uses.
	rm -f "entry/usr/src/$headers/vmlinux"
	ln -s "usr/src/$headers" entry/headers
	extract_vmlinux "root/boot/vmlinuz-$release" entry/image
	echo "$release" >entry/release
	publish entry "$2"
}

# image_package NAME
# Ubuntu has no 6.12, so its own kernel stands in for the default one.
image_package()
{
	local metapackage=linux-image-amd64 image

	case $(kernel_origin)/$1 in
	bookworm/6.12) metapackage=linux-image-6.12-amd64 ;;
	ubuntu/6.12) metapackage=linux-image-generic ;;
	esac
	image=$(dependency_of $metapackage 'linux-image-[0-9][^ ,]+')
	if [[ $metapackage == *-generic ]]; then
		dpkg --compare-versions "${image#linux-image-}" ge 6.1 ||
			need_mirror "$metapackage is $image here, and the module needs Linux 6.1"
		say "Ubuntu's $image stands in for $1"
	else
		[[ $image == linux-image-$1.* ]] || need_mirror "$metapackage is $image here"
	fi
	echo "$image"
}

# fetch_stock_kernel NAME
fetch_stock_kernel()
{
	local image entry

	require demo xz zstd
	if [[ $1 == 6.1 ]] && ! is_debian_12; then
		fetch_package_lists amd64 bookworm bookworm-security
	else
		fetch_package_lists
	fi
	image=$(image_package "$1")
	entry=stock-$(package_field "$image" Version)
	[[ -d $cache/$entry ]] || unpack_stock_kernel "$image" "$entry"
	point_at "$entry" "$1"
}
