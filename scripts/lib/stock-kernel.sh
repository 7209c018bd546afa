# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# Debian's kernels, unpacked rather than installed, which would put them into the host's /boot.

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

# unpack_stock_kernel IMAGE-PACKAGE ENTRY
unpack_stock_kernel()
{
	local release=${1#linux-image-} common kbuild headers

	headers=linux-headers-$release
	common=$(dependency_of "$headers" 'linux-headers-[^ ,]+-common')
	kbuild=$(dependency_of "$headers" 'linux-kbuild-[^ ,]+')
	unpack_packages root "$1" "$headers" "$common" "$kbuild"

	# Packages put modules in /lib or /usr/lib, depending on their age.
	mkdir -p entry/lib/modules
	mv "$(find root -type d -path "*/lib/modules/$release")" entry/lib/modules
	rm -f "entry/lib/modules/$release"/{build,source}
	mv root/usr entry
	sed -i "s|/usr/src/|$cache/$2/usr/src/|g" "entry/usr/src/$headers/Makefile"
	# Other distributions have no compiler of Debian's name for it.
	type -P x86_64-linux-gnu-gcc-12 >/dev/null ||
		sed -i /CROSS_COMPILE/d "entry/usr/src/$headers/.kernelvariables"
	# With this in place, a module's build would need pahole, for BTF that nothing uses.
	rm -f "entry/usr/src/$headers/vmlinux"
	ln -s "usr/src/$headers" entry/headers
	sbin depmod -b entry "$release"
	extract_vmlinux "root/boot/vmlinuz-$release" entry/image
	echo "$release" >entry/release
	publish entry "$2"
}

# fetch_stock_kernel NAME
fetch_stock_kernel()
{
	local -A metapackages=([6.1]=linux-image-amd64 [6.12]=linux-image-6.12-amd64)
	local image entry

	require demo depmod xz zstd
	fetch_package_lists
	image=$(dependency_of "${metapackages[$1]}" 'linux-image-[^ ,]+')
	[[ $image == linux-image-$1.* ]] || wrong_archives "${metapackages[$1]} is $image here"
	entry=stock-$(package_field "$image" Version)
	[[ -d $cache/$entry ]] || unpack_stock_kernel "$image" "$entry"
	point_at "$entry" "$1"
}
