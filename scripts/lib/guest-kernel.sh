# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034,SC2154 # sourced by scripts/vm
#
# Finds the parts of the kernel that the guest boots: kernel_arch, image, headers and driver_dir.

# The options that may be modules, and the modules' names.
declare -A guest_drivers=([VIRTIO_PCI]=virtio_pci [VIRTIO_CONSOLE]=virtio_console
	[NET_9P_VIRTIO]=9pnet_virtio [9P_FS]=9p [OVERLAY_FS]=overlay)
# What the module and the guest's start need to be built in.
guest_options=(64BIT MODULES MODULE_UNLOAD MULTIUSER NET PERF_EVENTS BLK_DEV_INITRD BINFMT_ELF
	BINFMT_SCRIPT DEVTMPFS PROC_FS SYSFS TMPFS UNIX98_PTYS FUTEX PRINTK PRINTK_TIME PCI)

# kernel_has OPTION VALUE-PATTERN
kernel_has()
{
	grep -qxE "CONFIG_$1=$2" "$headers/.config"
}

# use_cached_kernel DIRECTORY
use_cached_kernel()
{
	image=$1/image driver_dir=$1/lib/modules
	headers=$(realpath "$1/headers")
	find_kernel_arch
}

find_kernel_arch()
{
	if kernel_has ARM64 y; then
		kernel_arch=arm64
	elif kernel_has X86_64 y; then
		kernel_arch=x86_64
	else
		usage_error "the kernel in $headers is for neither x86_64 nor arm64"
	fi
}

# The host tells a kernel's reports by their times, and so needs PRINTK_TIME.
check_kernel_options()
{
	local option console=SERIAL_8250_CONSOLE bus=() missing=()

	[[ $kernel_arch == x86_64 ]] || console=SERIAL_AMBA_PL011_CONSOLE bus=(PCI_HOST_GENERIC)
	for option in "${guest_options[@]}" $console "${bus[@]}"; do
		kernel_has "$option" y || missing+=("CONFIG_$option=y")
	done
	for option in "${!guest_drivers[@]}"; do
		kernel_has "$option" '[ym]' || missing+=("CONFIG_$option=y")
	done
	! kernel_has MODULE_SIG_FORCE y || missing+=(CONFIG_MODULE_SIG_FORCE=n)
	! kernel_has TRIM_UNUSED_KSYMS y || missing+=(CONFIG_TRIM_UNUSED_KSYMS=n)
	((${#missing[@]} == 0)) || usage_error "the guest needs a kernel with ${missing[*]}." \
		"Set that in $headers/.config, and build again; $scripts/guest/base.config has" \
		"all that the tests use"
}

# use_own_kernel DIRECTORY
# A build's output directory, or a copy of what 'scripts/kernel path' prints.
use_own_kernel()
{
	local tree

	tree=$(realpath "$1")
	suits_kbuild "$tree" ||
		usage_error "Kbuild does not work in '$tree', a path with spaces or punctuation"
	if [[ -f $tree/image && -f $tree/headers/.config ]]; then
		use_cached_kernel "$tree"
	else
		[[ -f $tree/.config ]] || usage_error "$tree has no .config; name the directory in" \
			"which the kernel was built, which is O= if make was given that"
		headers=$tree driver_dir=$tree image=$tree/arch/x86/boot/bzImage
		find_kernel_arch
		[[ $kernel_arch == x86_64 ]] || image=$tree/arch/arm64/boot/Image
	fi
	check_kernel_options
	[[ -f $image ]] || usage_error "$tree is not built: there is no $image"
	[[ -f $headers/Module.symvers ]] ||
		usage_error "$tree has no Module.symvers; run 'make modules' there"
}
