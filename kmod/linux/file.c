// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /dev/linkmmu: each open file is one Link MMU. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "core/fault.h"
#include "file.h"
#include "ioctl/dispatch.h"

static int lmmu_file_open(struct inode *inode, struct file *file)
{
	file->private_data = lmmu_create();
	if (!file->private_data)
		return -ENOMEM;
	return stream_open(inode, file);
}

static int lmmu_file_release(struct inode *inode, struct file *file)
{
	lmmu_destroy(file->private_data);
	return 0;
}

static long lmmu_file_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	return lmmu_dispatch(file->private_data, command, (void __user *)args);
}

static ssize_t lmmu_file_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	struct lmmu *mmu = file->private_data;

	for (;;) {
		ssize_t result = lmmu_read_faults(mmu, buffer, size);

		if (result != -EAGAIN || (file->f_flags & O_NONBLOCK))
			return result;
		result = wait_event_interruptible(mmu->faults.readers, lmmu_has_faults(mmu));
		if (result)
			return result;
	}
}

static __poll_t lmmu_file_poll(struct file *file, struct poll_table_struct *wait)
{
	struct lmmu *mmu = file->private_data;

	poll_wait(file, &mmu->faults.readers, wait);
	return lmmu_has_faults(mmu) ? EPOLLIN | EPOLLRDNORM : 0;
}

static const struct file_operations lmmu_file_operations = {
	.owner = THIS_MODULE,
	.open = lmmu_file_open,
	.release = lmmu_file_release,
	.unlocked_ioctl = lmmu_file_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.read = lmmu_file_read,
	.poll = lmmu_file_poll,
};

struct miscdevice lmmu_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "linkmmu",
	.fops = &lmmu_file_operations,
	.mode = 0660,
};
