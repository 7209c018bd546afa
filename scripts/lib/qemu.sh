# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034 # scripts/vm reads $terminal
#
# QEMU's command line, collected in the array qemu.

# /dev/kvm can exist where a guest only hangs, and QEMU does not fall back then.
kvm_works()
{
	grep -qwE 'vmx|svm' /proc/cpuinfo && (: <>/dev/kvm) 2>/dev/null
}

# add_x86_64 PARALLEL
# With a thread for each CPU, QEMU can keep its translation of an instruction that another CPU has
# just replaced. A kernel that patches its code then dies on the breakpoint that it had put there.
add_x86_64()
{
	qemu=(qemu-system-x86_64 -machine "q35,sata=off,smbus=off")
	console=ttyS0 terminal=ttyS1 terminal_device=isa-serial
	if kvm_works; then
		qemu+=(-accel kvm -cpu host)
	elif [[ $1 == yes ]]; then
		qemu+=(-accel "tcg,thread=multi")
	else
		qemu+=(-accel "tcg,thread=single")
	fi
}

# Only the CPU "max" has every size of page. QEMU's own algorithm for signed pointers is far quicker
# than the architecture's.
add_arm64()
{
	qemu=(qemu-system-aarch64 -machine "virt,gic-version=3" -cpu "max,pauth-impdef=on,sve=off"
		-accel "tcg,thread=single")
	console=ttyAMA0 terminal=ttyS0 terminal_device=pci-serial
}

# add_machine ARCH MEMORY CPUS PARALLEL
# Also names the guest's devices for the console and for a terminal.
add_machine()
{
	"add_$1" "$4"
	qemu+=(-nodefaults -no-user-config -nic none -display none -no-reboot -m "$2" -smp "$3")
	# Without ioeventfd, what the guest writes is in the host's file when the write returns.
	qemu+=(-device "virtio-serial-pci,ioeventfd=off,max_ports=5")
}

# add_kernel IMAGE INITRAMFS CONSOLE-FILE [PARAMETER...]
add_kernel()
{
	local parameters=(
		# Warnings and worse reach the console, and most of them end the run at once.
		"console=$console" loglevel=5 panic_on_warn=1 oops=panic panic=-1
		# On a busy host the timer check fails at random and the watchdog drops the TSC.
		no_timer_check tsc=reliable
		# Slow under emulation, and of no use to a guest that runs one command.
		mitigations=off cryptomgr.notests
		# QEMU can reuse translated code only at one address; this halves start-up times.
		norandmaps
		# No device here needs a bounce buffer, and kmemleak would scan all 64 MiB of it.
		swiotlb=noforce
	)

	qemu+=(-kernel "$1" -initrd "$2" -append "${parameters[*]} ${*:4}")
	qemu+=(-chardev "file,id=console,append=on,path=${3//,/,,}" -serial chardev:console)
}

# add_share TAG DIRECTORY [OPTION]
add_share()
{
	qemu+=(-fsdev "local,id=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:+,$3}")
	qemu+=(-device "virtio-9p-pci,fsdev=$1,mount_tag=$1")
}

# add_output_port NAME FILE
# A file, since QEMU drops what a full pipe has not taken by the time that the guest stops.
add_output_port()
{
	qemu+=(-chardev "file,id=$1,append=on,path=${2//,/,,}")
	qemu+=(-device "virtserialport,chardev=$1,name=$1")
}

add_input_port()
{
	qemu+=(-chardev "stdio,id=stdin" -device "virtserialport,chardev=stdin,name=stdin")
}

# With signal=off, Ctrl-C is a character for the guest.
add_terminal()
{
	qemu+=(-chardev "stdio,id=terminal,signal=off" -device "$terminal_device,chardev=terminal")
}
