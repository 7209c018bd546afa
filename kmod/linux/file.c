// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /dev/linkmmu, each of whose open files owns one Link MMU; and the files of their peers. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/linkmmu_driver.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "core/fault.h"
#include "file.h"
#include "holder.h"
#include "ioctl/dispatch.h"
#include "name.h"

static const struct file_operations peer_operations;

static struct file *create_peer(struct lmmu_instance *instance)
{
	static atomic64_t last_id;
	struct lmmu_peer *peer = kzalloc(sizeof(*peer), LMMU_GFP);
	struct file *file;

	if (!peer)
		return NULL;
	peer->instance = instance;
	peer->id = atomic64_inc_return(&last_id);
	file = anon_inode_getfile("[linkmmu-peer]", &peer_operations, peer, O_RDWR);
	if (IS_ERR(file)) {
		kfree(peer);
		return NULL;
	}
	kref_get(&instance->references);
	return file;
}

static enum linkmmu_reason install_peer(struct lmmu_instance *instance, struct lmmu_call *call)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	enum linkmmu_reason reason;
	struct file *file;

	if (fd < 0)
		return fd == -ENOMEM ? LINKMMU_ERR_NO_MEMORY : LINKMMU_ERR_MAX_FILES;
	file = create_peer(instance);
	if (!file) {
		put_unused_fd(fd);
		return LINKMMU_ERR_NO_MEMORY;
	}
	call->args.name.fd = fd;
	reason = lmmu_reply(call);
	if (reason) {
		put_unused_fd(fd);
		fput(file);
		return reason;
	}
	fd_install(fd, file);
	return LINKMMU_OK;
}

static enum linkmmu_reason open_name(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_name *args = &call->args.name;
	struct lmmu_instance *instance;
	enum linkmmu_reason reason;

	args->fd = -1;
	reason = lmmu_name_check(args, LINKMMU_NAME_UID) ?: lmmu_name_find(args, &instance);
	if (reason)
		return reason;
	reason = install_peer(instance, call);
	lmmu_instance_put(instance);
	if (reason)
		args->fd = -1;
	return reason;
}

struct file_call {
	struct lmmu_call call;
	struct lmmu_instance *instance;
};

static enum linkmmu_reason set_name(struct lmmu *mmu, struct lmmu_call *call)
{
	struct lmmu_instance *instance = container_of(call, struct file_call, call)->instance;
	struct linkmmu_name *args = &call->args.name;
	enum linkmmu_reason reason;

	args->fd = -1;
	reason = lmmu_name_check(args, LINKMMU_NAME_GROUP) ?: lmmu_name_reserve(instance, args);
	if (reason)
		return reason;
	reason = lmmu_reply(call);
	if (reason)
		lmmu_name_remove(instance);
	else
		lmmu_name_publish(instance);
	return reason;
}

static noinline long name_ioctl(struct lmmu_instance *instance, struct lmmu_caller caller,
				unsigned int command, void __user *args)
{
	static const struct lmmu_command set = LMMU_COMMAND(SET_NAME, TESTER, set_name, name,
							    reserved);
	static const struct lmmu_command open = LMMU_COMMAND(OPEN_NAME, PEER, open_name, name,
							     reserved);
	struct file_call named = { { .caller = caller, .user = args }, instance };

	return lmmu_run_ioctl(instance->mmu, command == set.number ? &set : &open, &named.call);
}

static long serve_ioctl(struct lmmu_instance *instance, u64 peer, unsigned int command,
			unsigned long args)
{
	struct lmmu_caller caller = { .role = LMMU_PEER, .peer = peer };
	long result = lmmu_instance_enter(instance);

	if (result)
		return result;
	if (!peer)
		caller.role = instance->driver ? LMMU_TESTER : LMMU_OWNER;
	if (command == LINKMMU_SET_NAME || command == LINKMMU_OPEN_NAME)
		result = name_ioctl(instance, caller, command, (void __user *)args);
	else
		result = lmmu_dispatch(instance->mmu, caller, command, (void __user *)args);
	lmmu_instance_publish(instance, command, result);
	lmmu_instance_leave(instance);
	return result;
}

/* A peer's file */

static long lmmu_peer_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	struct lmmu_peer *peer = file->private_data;
	long result;

	if (!lmmu_borrow(peer->instance))
		return -ENODEV;
	result = serve_ioctl(peer->instance, peer->id, command, args);
	lmmu_give_back(peer->instance);
	if (command == LINKMMU_IMPORT_HANDLE && !result)
		WRITE_ONCE(peer->has_imported, true);
	return result;
}

static int lmmu_peer_release(struct inode *inode, struct file *file)
{
	struct lmmu_peer *peer = file->private_data;
	struct lmmu_instance *instance = peer->instance;

	if (peer->has_imported)
		llist_add(&peer->departed, &instance->departed);
	else
		kfree(peer);
	lmmu_instance_put(instance);
	return 0;
}

static void lmmu_peer_show_fdinfo(struct seq_file *text, struct file *file)
{
	struct lmmu_peer *peer = file->private_data;

	lmmu_instance_show(peer->instance, text);
}

static const struct file_operations peer_operations = {
	.owner = THIS_MODULE,
	.release = lmmu_peer_release,
	.unlocked_ioctl = lmmu_peer_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.show_fdinfo = lmmu_peer_show_fdinfo,
};

/* The owner's file */

static int lmmu_file_open(struct inode *inode, struct file *file)
{
	struct lmmu_instance *instance = lmmu_hold_new();

	if (IS_ERR(instance))
		return PTR_ERR(instance);
	file->private_data = instance;
	return stream_open(inode, file);
}

static int lmmu_file_release(struct inode *inode, struct file *file)
{
	lmmu_let_go(file->private_data);
	return 0;
}

static long lmmu_file_ioctl(struct file *file, unsigned int command, unsigned long args)
{
	return serve_ioctl(file->private_data, 0, command, args);
}

static ssize_t read_without_waiting(struct lmmu_instance *instance, char __user *buffer,
				    size_t size)
{
	ssize_t result = lmmu_instance_enter(instance);

	if (result)
		return result;
	if (instance->driver && instance->driver->fault)
		result = -EPERM;
	else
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

struct lmmu_instance *lmmu_hold_by_fd(int fd)
{
	struct lmmu_instance *instance = ERR_PTR(-EINVAL);
	struct file *file = fget(fd);

	if (!file)
		return ERR_PTR(-EBADF);
	if (file->f_op == &lmmu_file_operations) {
		instance = file->private_data;
		lmmu_hold(instance);
	}
	fput(file);
	return instance;
}

struct miscdevice lmmu_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "linkmmu",
	.fops = &lmmu_file_operations,
	.mode = 0660,
};
