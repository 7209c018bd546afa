# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/kernel
#
# Debian's newest kernels. An entry holds, for one architecture:
#
#   4k/, 16k/   a kernel for each size of page
#   tools/      their headers, and the compiler and Kbuild's programs, for this machine
#   system/     what the guest needs and cannot take from this machine

# A shell, and the libraries that the tool and its tests are built with.
arm64_system=(bash busybox-static coreutils dash grep kmod sed libc6-dev libcmocka-dev libcsv-dev
	libexpat1-dev libinih-dev libjansson-dev libnl-genl-3-dev libprotobuf-c-dev libyajl-dev
	zlib1g-dev)

# choose_newest ARCH
# Sets version and suites, and leaves apt with the lists of those suites alone.
choose_newest()
{
	local origin

	fetch_package_lists "$1" stable stable-backports unstable
	read -r _ _ version _ _ origin _ < <(staged_apt apt-cache madison "linux-image-$1") ||
		die "Debian does not offer linux-image-$1"
	if [[ $origin == unstable/* ]]; then
		suites=(unstable)
		sed -i '/ stable/d' "$staging/apt/sources.list"
	else
		suites=(stable stable-backports)
		sed -i '/ unstable/d' "$staging/apt/sources.list"
	fi
}

# unpack_flavour FLAVOUR DIRECTORY
# Sets release.
unpack_flavour()
{
	local image parts headers

	image=$(dependency_of "linux-image-$1=$version" 'linux-image-[^ ,]+')
	release=${image#linux-image-}
	headers=usr/src/linux-headers-$release
	mapfile -t parts < <(package_field "$image" Depends | grep -oE "linux-[a-z]+-${release//+/.}")
	unpack_packages root "$image" "${parts[@]}" "linux-headers-$release"

	mkdir -p "$2/lib/modules" entry/tools/usr/src
	mv "root/usr/lib/modules/$release" "$2/lib/modules"
	rm -f "$2/lib/modules/$release"/{build,source}
	if [[ $1 == amd64 ]]; then
		extract_vmlinux "$2/lib/modules/$release/vmlinuz" "$2/image"
	else
		mv "$2/lib/modules/$release/vmlinuz" "$2/image"
	fi
	echo "$release" >"$2/release"

	mv "root/$headers" "entry/tools/$headers"
	ln -s "../tools/$headers" "$2/headers"
	sed -i "s|/usr/src/|$tools/usr/src/|g" "$2/headers/Makefile"
	sed -i "s|^override CROSS_COMPILE = |&$tools/usr/bin/|" "$2/headers/.kernelvariables"
	echo "PAHOLE = $tools/usr/bin/pahole" >>"$2/headers/.kernelvariables"
	# With this in place, a module's build would make BTF that nothing uses.
	rm -f "$2/headers/vmlinux"
}

# unpack_latest ARCH ENTRY
unpack_latest()
{
	local tools=$cache/$2/tools triplet=x86_64-linux-gnu release gcc common kbuild

	if [[ $1 == arm64 ]]; then
		triplet=aarch64-linux-gnu
		unpack_flavour arm64-16k entry/16k
		unpack_with_dependencies entry/system "${arm64_system[@]}"
		# The linker's scripts name files in /lib.
		ln -sfT usr/lib entry/system/lib
	fi
	unpack_flavour "$1" entry/4k
	gcc=$(dependency_of "linux-headers-$release" 'gcc-[0-9]+')
	common=$(dependency_of "linux-headers-$release" 'linux-headers-[^ ,]+-common')
	kbuild=$(dependency_of "linux-headers-$release" 'linux-kbuild-[^ ,]+')

	[[ $1 == amd64 ]] || fetch_package_lists amd64 "${suites[@]}"
	unpack_with_dependencies entry/tools "$gcc-${triplet//_/-}" "$common" "$kbuild"
	wrap_programs entry/tools "$tools"
	ln -s "$triplet-$gcc" "entry/tools/usr/bin/$triplet-gcc"
	# Or gcc takes this machine's assembler, which may be too old for it.
	mkdir -p "entry/tools/usr/$triplet/bin"
	ln -sf "../../bin/$triplet-as" "entry/tools/usr/$triplet/bin/as"
	publish entry "$2"
}

# fetch_latest_kernels ARCH
fetch_latest_kernels()
{
	local version suites entry

	require demo xz zstd
	choose_newest "$1"
	entry=latest-$1-$version
	[[ -d $cache/$entry ]] || unpack_latest "$1" "$entry"
	point_at "$entry" "latest-$1"
}
