#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Tests of scripts/vm, run on the host. Boots are slow, so the first one answers many questions.

bats_require_minimum_version 1.5.0

# shellcheck disable=SC2016 # the guest must not expand these either
arguments=('two words' '' "it's" '"quoted"' $'line\nbreak\n' '$HOME' '`id`' '*' 'a\b' '--' $'\xff')

setup_file()
{
	export project=$BATS_TEST_DIRNAME/../.. results=$BATS_FILE_TMPDIR
	export vm=$project/scripts/vm cwd="$BATS_FILE_TMPDIR/a b,c'd"

	mkdir "$cwd"
	head -c 3000000 /dev/urandom >"$results/input"
	cat >"$results/guest.sh" <<-'EOF'
	printf '%s\0' "$@" >arguments
	pwd >pwd
	cat /dev/stdin
	printf 'no\r\nnewline' >/dev/stderr
	check() { "${@:2}" &>/dev/null && echo "$1" >>facts; }
	check root test "$(id -u)" = 0
	check loaded test -d /sys/module/linkmmu
	check module-dir test -f "$LINKMMU_MODULE_DIR/linkmmu.ko"
	check tool test "$(type -P linkmmu)" -ef "$LINKMMU_MODULE_DIR/../linkmmu"
	check headers test -f "/lib/modules/$(uname -r)/build/Module.symvers"
	check tracefs test -d /sys/kernel/tracing/events
	check dev-fd cat <(echo)
	check pty test -t 3 3<>/dev/ptmx
	check shm touch /dev/shm/file
	check project-writable test -w "$LINKMMU_MODULE_DIR"
	check etc-read-only test ! -w /etc
	check tmp-writable touch "/tmp/${LINKMMU_TEST_NAME:?}"
	sleep 1000 &
	exit 42
	EOF
	export LINKMMU_TEST_NAME=linkmmu-guest-file-$$
	cd "$cwd" || return
	"$vm" --timeout 120 -- bash "$results/guest.sh" "${arguments[@]}" \
		<"$results/input" >"$results/stdout" 2>"$results/stderr" ||
		echo $? >"$results/status"
}

setup()
{
	cd "$BATS_TEST_TMPDIR" || return
	exec </dev/null
}

# holds FACT...
holds()
{
	local fact

	for fact; do
		grep -qx "$fact" "$cwd/facts" || { echo "not true in the guest: $fact"; return 1; }
	done
}

# refuses PATTERN ARGUMENT...
refuses()
{
	run -2 "$vm" "${@:2}"
	[[ $output == *$1* ]]
}

@test "the exit status is the command's, though it left a process running" {
	cat "$results/stderr"
	[ "$(<"$results/status")" = 42 ]
}

@test "megabytes pass through stdin and stdout unchanged" {
	cmp "$results/input" "$results/stdout"
}

@test "stderr is separate, exact and free of boot noise" {
	printf 'no\r\nnewline' | cmp - "$results/stderr"
}

@test "arguments arrive exactly" {
	printf '%s\0' "${arguments[@]}" | cmp - "$cwd/arguments"
}

@test "the command runs in the caller's directory and can write there" {
	[ "$(<"$cwd/pwd")" -ef "$cwd" ]
}

@test "the command runs as root, with the module, the tool and the headers" {
	holds root loaded module-dir tool headers
}

@test "tracefs, /dev/fd, terminals and shared memory work" {
	holds tracefs dev-fd pty shm
}

@test "the project is writable, /tmp is private, and the rest is read-only" {
	holds project-writable etc-read-only tmp-writable
	[ ! -e "/tmp/$LINKMMU_TEST_NAME" ]
}

@test "the default guest has two CPUs, and survives a minute of patching its code" {
	run -0 "$vm" -- "$project/tests/vm/patch-code" 60
	[[ $output == *"ok 1 - 2 CPUs"* ]]
}

@test "a time-out ends the run" {
	run -124 "$vm" --timeout 1 -- sleep 1000
	[[ $output == *"timed out"*" 1 s"* ]]
}

@test "a kernel warning fails the run and is shown" {
	echo 'obj-m := planted.o' >Kbuild
	cat >planted.c <<-'EOF'
	#include <linux/module.h>

	static int __init planted_init(void)
	{
		WARN(1, "planted on purpose\n");
		return 0;
	}
	module_init(planted_init);
	MODULE_LICENSE("Dual MIT/GPL");
	EOF
	MAKEFLAGS='' make -s -C "$("$project/scripts/kernel" headers 6.1)" M="$PWD"

	run -125 "$vm" --kernel 6.1 -- sh -c 'insmod planted.ko; true'
	[[ $output == *"planted on purpose"*"planted_init"*"vm: "*kernel* ]]
}

@test "a guest that stops without a verdict fails" {
	run -125 "$vm" -- busybox reboot -f
	[[ $output == *"vm: "*guest*result* ]]
}

@test "a closed pipe ends the run and leaves nothing behind" {
	# shellcheck disable=SC2016 # for the inner shell
	TMPDIR=$PWD run -141 bash -o pipefail -c '"$vm" --no-module --timeout 120 -- \
		sh -c "test -d /sys/module/linkmmu || yes" | head -n 1'
	[ "$output" = y ]
	[ -z "$(ls)" ]
}

@test "warn_on_violation gives a WARN with the name of the mistake and the driver's stack" {
	cd "$BATS_TEST_DIRNAME/../.."
	# shellcheck disable=SC2016 # for the guest's shell
	run -125 "$vm" -- sh -c 'echo 1 >/sys/module/linkmmu/parameters/warn_on_violation
		insmod "$LINKMMU_MODULE_DIR/samples/driver/linkmmu_sample.ko" omit=unmap
		build/examples/try_revoke'
	[[ $output == *"linkmmu: missed_unmap"*WARNING*" revoke+"*"[linkmmu_sample]"* ]]
}

@test "a directory without a kernel that can boot is refused, with what it lacks" {
	mkdir -p linux/arch/x86/boot 'a b'
	refuses "'nowhere'*directory" --kernel nowhere -- true
	refuses "a b*spaces" --kernel 'a b' -- true
	refuses "no .config*O=" --kernel linux -- true
	echo CONFIG_RISCV=y >linux/.config
	refuses "x86_64*arm64" --kernel linux -- true
	grep -vE '^CONFIG_(9P_FS|DEVTMPFS)=' "$("$project/scripts/kernel" headers 6.12)/.config" \
		>linux/.config
	refuses " with CONFIG_DEVTMPFS=y CONFIG_9P_FS=y." --kernel linux -- true
	printf 'CONFIG_%s\n' DEVTMPFS=y 9P_FS=m >>linux/.config
	refuses "not built*bzImage" --kernel linux -- true
	touch linux/arch/x86/boot/bzImage
	refuses "Module.symvers*make modules" --kernel linux -- true
	touch linux/Module.symvers
	refuses "x86_64*--arch*arm64" --kernel linux --arch arm64 -- true
}

@test "bad usage is refused by name" {
	refuses --kernal --kernal 6.1 -- true
	refuses 5.10 --kernel 5.10 -- true
	refuses "'riscv'" --arch riscv -- true
	refuses "6.1*x86_64" --arch arm64 --kernel 6.1 -- true
	refuses --kernel --kernel -- true
	refuses "--timeout*'1m'" --timeout=1m -- true
	refuses "--memory*'4'" --memory 4 -- true
	refuses "--cpus*'0'" --cpus 0 -- true
	refuses "--kernel debug" --parallel -- true
	refuses "-- *'true'" true
	cd /
	refuses "share /" -- true
}

@test "--help gives examples" {
	run -0 "$vm" --help
	[[ $output == *Examples:* ]]
}
