# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # sourced by scripts/vm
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

# copy_driver NAME DIRECTORY
# Copies what it depends on first, and lists each in the order of loading.
copy_driver()
{
	local file needed

	[[ ! -e $2/$1.ko ]] || return 0
	file=$(grep -m 1 -E "/${1//[-_]/[-_]}\.ko(\.xz|\.zst|\.gz)?$" <<<"$driver_files") ||
		die "there is no $1.ko in $driver_dir; run 'make modules' there"
	for needed in $(sbin modinfo -F depends "$file" | tr ,- ' _'); do
		copy_driver "$needed" "$2"
	done
	case $file in
	*.xz) xz -dc ;;
	*.zst) zstd -dc ;;
	*.gz) gzip -dc ;;
	*) cat ;;
	esac <"$file" >"$2/$1.ko"
	echo "$1" >>"$2/order"
}

# copy_drivers DIRECTORY
copy_drivers()
{
	local option driver_files=''

	touch "$1/order"
	for option in "${!guest_drivers[@]}"; do
		kernel_has "$option" m || continue
		driver_files=${driver_files:-$(find "$driver_dir" -name '*.ko*')}
		copy_driver "${guest_drivers[$option]}" "$1"
	done
}

# make_initramfs BUSYBOX JOB-FILE OUTPUT
make_initramfs()
{
	local tree=$3.tree

	mkdir -p "$tree"/{bin,drivers,vm}
	cp "$1" "$tree/bin"
	install -m 755 "$scripts/guest/init" "$tree"
	cp "$scripts/guest/supervise" "$tree/vm"
	cp "$2" "$tree/vm/job"
	copy_drivers "$tree/drivers"
	(cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$3"
}
