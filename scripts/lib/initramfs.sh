# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced after common.sh
#
# The guest's initramfs: busybox, the scripts in scripts/guest, a few drivers and the job.

# Prints each argument as one word for a POSIX shell, which bash's %q does not promise.
quote()
{
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# copy_drivers KERNEL-DIRECTORY DESTINATION
# The names that it gives them sort in the order of loading.
copy_drivers()
{
	local drivers driver index=10

	[[ -d $1/lib/modules ]] || return 0
	drivers=$(sbin modprobe -C /dev/null -d "$1" -S "$(<"$1/release")" --show-depends \
		-a virtio_pci virtio_console 9pnet_virtio 9p overlay)
	while read -r driver; do
		xz -dcf "$driver" >"$2/$index.ko"
		index=$((index + 1))
	done < <(awk '$1 == "insmod" && !seen[$2]++ { print $2 }' <<<"$drivers")
}

# make_initramfs KERNEL-DIRECTORY JOB-FILE OUTPUT
make_initramfs()
{
	local tree=$3.tree busybox

	busybox=$(type -P busybox)
	! ldd "$busybox" &>/dev/null || die "$busybox is not static; run scripts/setup demo"
	mkdir -p "$tree"/{bin,drivers,vm}
	cp "$busybox" "$tree/bin"
	install -m 755 "$scripts/guest/init" "$tree"
	cp "$scripts/guest/supervise" "$tree/vm"
	cp "$2" "$tree/vm/job"
	copy_drivers "$1" "$tree/drivers"
	(cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$3"
}
