#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# The newest Kbuild with a project in an awkward path, and a kernel in a user's own directory.

bats_require_minimum_version 1.5.0

# Laid out as make leaves it, with the drivers as modules here and there, and not installed.
# make_tree KERNEL-DIRECTORY
make_tree()
{
	mkdir -p "$tree/arch/x86/boot"
	cp -r "$1"/headers/{.config,Makefile,Module.symvers,include} "$tree"
	ln -s "$1"/lib/modules/*/vmlinuz "$tree/arch/x86/boot/bzImage"
	cp -rs "$1"/lib/modules/*/kernel/{drivers,fs,net} "$tree"
}

setup_file()
{
	local project=$BATS_TEST_DIRNAME/../../.. kernel

	export clone="$BATS_FILE_TMPDIR/my linkmmu (1)" tree=$BATS_FILE_TMPDIR/linux release
	kernel=$("$project/scripts/kernel" path latest)
	release=$(<"$kernel/release")
	make_tree "$kernel"
	mkdir -p "$clone/build"
	cp -a "$project"/{Kbuild,Makefile,Documentation,kmod,samples,scripts,tests,uapi,userspace} "$clone"
	cp -a "$project"/build/{obj,proto,presets.c} "$clone/build"
}

setup()
{
	cd "$clone" || return
	exec </dev/null
}

@test "a user's own kernel boots with the module, from a path with a space" {
	run -0 scripts/vm --kernel "$tree" -- sh -c 'uname -r; linkmmu run alltoall --gpus 16 --size 1M'
	[[ ${lines[0]} == "$release" && $output == *"kernel backend"*"1.415x"* ]]
	[ ! -e "$tree/kmod" ]
}

@test "a change to one source rebuilds that one" {
	local module=build/kmod-$release

	scripts/build-module "$tree"
	touch "$BATS_TEST_TMPDIR/before"
	sed -i 's/^MODULE_DESCRIPTION("/&Changed: /' kmod/linux/module.c
	scripts/build-module "$tree"
	[[ $(PATH=$PATH:/sbin modinfo -F description "$module/linkmmu.ko") == Changed:* ]]
	[ "$(find "$module/kmod" -name '*.o' -newer "$BATS_TEST_TMPDIR/before" -printf %f)" = module.o ]
}

@test "a driver that was configured but not built is named" {
	find "$tree" -name '9pnet.ko*' -delete
	run -125 scripts/vm --kernel "$tree" -- true
	[[ $output == *9pnet.ko*"make modules"* ]]
}
