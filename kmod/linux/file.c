// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /dev/linkmmu: each open file is one Link MMU. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "core/fault.h"
#include "debugfs.h"
#include "file.h"
#include "genl.h"
#include "instance.h"
#include "ioctl/dispatch.h"

static int lmmu_file_open(struct inode *inode, struct file *file)
{
	struct lmmu_instance *instance = lmmu_instance_open();

	if (IS_ERR(instance))
		return PTR_ERR(instance);
	file->private_data = instance;
	lmmu_debugfs_add(instance);
	lmmu_genl_notify_open(instance);
	return stream_open(inode, file);
}

static int lmmu_file_release(struct inode *inode, struct file *file)
{
	struct lmmu_instance *instance = file->private_data;

	lmmu_debugfs_remove(instance);
	lmmu_instance_close(instance);
	lmmu_genl_notify_close(instance);
	lmmu_instance_put(instance);
	return 0;
}

static long lmmu_file_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	struct lmmu_instance *instance = file->private_data;
	long result = lmmu_instance_enter(instance);

	if (result)
		return result;
	result = lmmu_dispatch(instance->mmu, command, (void __user *)args);
	if (command == LINKMMU_SET_CONFIG)
		lmmu_instance_publish_config(instance);
	else if (command == LINKMMU_RESET && !result)
		lmmu_instance_publish_reset(instance);
	else
		lmmu_instance_publish_counters(instance);
	lmmu_instance_leave(instance);
	return result;
}

static ssize_t read_without_waiting(struct lmmu_instance *instance, char __user *buffer,
				    size_t size)
{
	ssize_t result = lmmu_instance_enter(instance);

	if (result)
		return result;
	result = lmmu_read_faults(instance->mmu, buffer, size);
	lmmu_instance_leave(instance);
	return result;
}

static ssize_t lmmu_file_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	struct lmmu_instance *instance = file->private_data;
	struct lmmu *mmu = instance->mmu;

	for (;;) {
		ssize_t result = read_without_waiting(instance, buffer, size);

		if (result != -EAGAIN || (file->f_flags & O_NONBLOCK))
			return result;
		result = wait_event_interruptible(mmu->faults.readers, lmmu_has_faults(mmu));
		if (result)
			return result;
	}
}

static __poll_t lmmu_file_poll(struct file *file, struct poll_table_struct *wait)
{
	struct lmmu_instance *instance = file->private_data;

	poll_wait(file, &instance->mmu->faults.readers, wait);
	return lmmu_has_faults(instance->mmu) ? EPOLLIN | EPOLLRDNORM : 0;
}

static void lmmu_file_show_fdinfo(struct seq_file *text, struct file *file)
{
	lmmu_instance_show(file->private_data, text);
}

static const struct file_operations lmmu_file_operations = {
	.owner = THIS_MODULE,
	.open = lmmu_file_open,
	.release = lmmu_file_release,
	.unlocked_ioctl = lmmu_file_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.read = lmmu_file_read,
	.poll = lmmu_file_poll,
	.show_fdinfo = lmmu_file_show_fdinfo,
};

struct miscdevice lmmu_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "linkmmu",
	.fops = &lmmu_file_operations,
	.mode = 0660,
};
