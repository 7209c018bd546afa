// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A scale-up driver in small: it exports, imports and revokes buffers in amdgpu's order.
 * The parameter 'omit' leaves a step of the revoke out. See Documentation/driver.rst.
 */
#include <linux/delay.h>
#include <linux/idr.h>
#include <linux/linkmmu_driver.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "linkmmu_sample.h"

#define SLOTS 64 /* of memory, and of NPA space */
#define VRAM_BASE BIT_ULL(40)
#define PS_PER_MS 1000000000ULL
#define TRIES 3

enum step {
	NONE,
	RETRY,
	SHOOTDOWN,
	UNMAP,
	FLUSH,
	WAIT,
	UNPIN,
	NOTIFY,
	ACK,
	REUSE
};

static const char *const step_names[] = { "none", "retry", "shootdown", "unmap", "flush",
					  "wait", "unpin", "notify",	"ack",	 "reuse" };

static int omit;

static int set_omit(const char *text, const struct kernel_param *param)
{
	int step = sysfs_match_string(step_names, text);

	if (step < 0)
		return step;
	WRITE_ONCE(omit, step);
	return 0;
}

static int get_omit(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", step_names[READ_ONCE(omit)]);
}

static const struct kernel_param_ops omit_ops = { .set = set_omit, .get = get_omit };
module_param_cb(omit, &omit_ops, NULL, 0644);
MODULE_PARM_DESC(omit,
		 "Step to leave out: retry shootdown unmap flush wait unpin notify ack reuse");

static unsigned int latency_ms = 20;
module_param(latency_ms, uint, 0444);
MODULE_PARM_DESC(latency_ms, "Time for a flush, and for a message between GPUs; up to 1000");

static bool does(enum step step)
{
	return READ_ONCE(omit) != step;
}

struct gpu {
	struct mutex lock; /* covers the list and what is on it, and setting mmu */
	struct list_head buffers;
	u64 last_buffer;
	struct linkmmu_dev *mmu;
	struct ida vram, npas;
	struct workqueue_struct *link; /* carries messages to the importers */
};

struct buffer {
	struct list_head node;
	struct linkmmu_export export;
	struct page *page;
	u64 spa;
	bool mapped; /* and pinned */
	struct list_head importers;
};

/* The remote GPU's half of an import. */
struct importer {
	struct list_head node;
	struct work_struct on_revoke;
	struct linkmmu_dev *mmu;
	u64 import_id;
};

/* Export and import */

static int export_buffer(struct gpu *gpu, struct buffer *buffer)
{
	int vram = ida_alloc_max(&gpu->vram, SLOTS - 1, GFP_KERNEL);
	int npa = ida_alloc_max(&gpu->npas, SLOTS - 1, GFP_KERNEL);
	int error = min3(vram, npa, 0);

	if (!error) {
		buffer->spa = VRAM_BASE + vram * PAGE_SIZE;
		buffer->export.npa = npa * PAGE_SIZE;
		buffer->export.length = PAGE_SIZE;
		buffer->export.buffer = ++gpu->last_buffer;
		error = linkmmu_dev_export(gpu->mmu, &buffer->export);
	}
	if (error && vram >= 0)
		ida_free(&gpu->vram, vram);
	if (error && npa >= 0)
		ida_free(&gpu->npas, npa);
	return error;
}

static int sample_export(struct gpu *gpu, struct sample_export *args)
{
	struct buffer *buffer = kzalloc(sizeof(*buffer), GFP_KERNEL);
	struct page *page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	int error = buffer && page ? export_buffer(gpu, buffer) : -ENOMEM;

	if (error) {
		if (page)
			put_page(page);
		kfree(buffer);
		return error;
	}
	buffer->page = page;
	INIT_LIST_HEAD(&buffer->importers);
	list_add(&buffer->node, &gpu->buffers);
	memcpy(args->handle, buffer->export.handle, sizeof(args->handle));
	args->buffer = buffer->export.buffer;
	return 0;
}

static int map(struct gpu *gpu, struct buffer *buffer, u32 flags)
{
	struct linkmmu_map args = {
		.flags = LINKMMU_MAP_NOW | flags,
		.rights = LINKMMU_RIGHTS_ALL,
		.source = LINKMMU_ANY_SOURCE,
		.npa = buffer->export.npa,
		.spa = buffer->spa,
		.length = PAGE_SIZE,
		.page_size = PAGE_SIZE,
	};

	return linkmmu_dev_map(gpu->mmu, &args);
}

static int pin_and_map(struct gpu *gpu, struct buffer *buffer)
{
	struct linkmmu_unpin undo = { .flags = LINKMMU_UNPIN_KEEP,
				      .spa = buffer->spa,
				      .length = PAGE_SIZE };
	int error = linkmmu_dev_pin(gpu->mmu, buffer->spa, &buffer->page, 1);

	if (error)
		return error;
	error = map(gpu, buffer, 0);
	if (error)
		linkmmu_dev_unpin(gpu->mmu, &undo);
	buffer->mapped = !error;
	return error;
}

/* The exporter has seen to the TLB. This fails, harmlessly, if the importer has rebooted. */
static void withdraw(struct work_struct *work)
{
	struct importer *importer = container_of(work, struct importer, on_revoke);
	struct linkmmu_withdraw args = { .flags = LINKMMU_MAP_NO_INVALIDATE,
					 .import_id = importer->import_id };

	msleep(latency_ms);
	linkmmu_dev_withdraw(importer->mmu, &args);
	kfree(importer);
}

static int import_buffer(struct gpu *gpu, struct buffer *buffer, struct sample_import *args)
{
	struct linkmmu_import_handle import = { .source = args->source,
						.handle = { args->handle[0], args->handle[1] } };
	struct importer *importer = kzalloc(sizeof(*importer), GFP_KERNEL);
	int error = importer ? 0 : -ENOMEM;

	if (!error && !buffer->mapped)
		error = pin_and_map(gpu, buffer);
	if (!error)
		error = linkmmu_dev_import_handle(gpu->mmu, &import);
	if (error) {
		kfree(importer);
		return error;
	}
	INIT_WORK(&importer->on_revoke, withdraw);
	importer->mmu = gpu->mmu;
	importer->import_id = import.import_id;
	list_add(&importer->node, &buffer->importers);
	args->import_id = import.import_id;
	args->npa = import.npa;
	return 0;
}

static int sample_import(struct gpu *gpu, struct sample_import *args)
{
	struct buffer *buffer;

	if (args->reserved)
		return -EINVAL;
	list_for_each_entry(buffer, &gpu->buffers, node) {
		if (!memcmp(buffer->export.handle, args->handle, sizeof(args->handle)))
			return import_buffer(gpu, buffer, args);
	}
	return -ENOENT;
}

/* Revoke */

static int wait_for(struct gpu *gpu, u64 done_ps)
{
	return linkmmu_dev_wait(gpu->mmu, done_ps, 4 * (latency_ms + 1) * PS_PER_MS);
}

static void make_accesses_retry(struct gpu *gpu, struct buffer *buffer)
{
	const u32 flags = LINKMMU_MAP_RETRY | LINKMMU_MAP_REPLACE | LINKMMU_MAP_NO_INVALIDATE;

	for (int try = 0; try < TRIES; try++)
		if (!map(gpu, buffer, flags))
			return;
	pr_notice("linkmmu_sample: cannot make accesses retry\n");
}

static void shoot_down_importers(struct gpu *gpu, struct buffer *buffer)
{
	struct linkmmu_unexport args = { .flags = LINKMMU_UNEXPORT_SHOOT_DOWN,
					 .export_id = buffer->export.export_id };

	if (!linkmmu_dev_unexport(gpu->mmu, &args))
		wait_for(gpu, args.done_ps);

	/* Their answer takes a while to get here, and they go on storing meanwhile. */
	msleep(latency_ms);
}

static void flush_link_tlbs(struct gpu *gpu)
{
	for (int try = 0; try < TRIES; try++) {
		struct linkmmu_invalidate all = { .flags = LINKMMU_MAP_NOW,
						  .length = LINKMMU_WHOLE_SPACE };

		if (!linkmmu_dev_invalidate(gpu->mmu, &all) &&
		    (!does(WAIT) || !wait_for(gpu, all.done_ps)))
			return;
	}
	pr_notice("linkmmu_sample: the flush keeps timing out\n");
}

static void cut_off(struct gpu *gpu, struct buffer *buffer)
{
	struct linkmmu_unmap unmap = { .flags = LINKMMU_MAP_NOW | LINKMMU_MAP_NO_INVALIDATE,
				       .npa = buffer->export.npa,
				       .length = PAGE_SIZE };

	if (does(RETRY))
		make_accesses_retry(gpu, buffer);
	if (does(SHOOTDOWN))
		shoot_down_importers(gpu, buffer);
	if (does(UNMAP))
		linkmmu_dev_unmap(gpu->mmu, &unmap);
	if (does(FLUSH))
		flush_link_tlbs(gpu);
}

/* The buffer is off the list, so this needs no lock, and other buffers come and go meanwhile. */
static void revoke(struct gpu *gpu, struct buffer *buffer)
{
	struct linkmmu_unpin unpin = { .flags = LINKMMU_UNPIN_UNBACKED,
				       .spa = buffer->spa,
				       .length = PAGE_SIZE,
				       .buffer = buffer->export.buffer };
	struct linkmmu_unexport unexport = { .export_id = buffer->export.export_id };
	struct importer *importer, *next;

	linkmmu_dev_unexport(gpu->mmu, &unexport);
	if (buffer->mapped)
		cut_off(gpu, buffer);
	if (does(UNPIN)) {
		linkmmu_dev_unpin(gpu->mmu, &unpin);
		ida_free(&gpu->vram, (buffer->spa - VRAM_BASE) >> PAGE_SHIFT);
	}

	list_for_each_entry_safe(importer, next, &buffer->importers, node) {
		if (does(NOTIFY))
			queue_work(gpu->link, &importer->on_revoke);
		else
			kfree(importer);
	}
	if (does(ACK))
		flush_workqueue(gpu->link);
	if (does(REUSE)) {
		unexport.flags = LINKMMU_UNEXPORT_REUSE;
		linkmmu_dev_unexport(gpu->mmu, &unexport);
		ida_free(&gpu->npas, buffer->export.npa >> PAGE_SHIFT);
	}
	put_page(buffer->page);
	kfree(buffer);
}

/* The device */

static struct buffer *find_buffer(struct gpu *gpu, u64 number)
{
	struct buffer *buffer;

	list_for_each_entry(buffer, &gpu->buffers, node) {
		if (buffer->export.buffer == number)
			return buffer;
	}
	return NULL;
}

static int sample_revoke(struct gpu *gpu, u64 number)
{
	struct buffer *buffer = find_buffer(gpu, number);

	if (!buffer)
		return -ENOENT;
	list_del(&buffer->node);
	mutex_unlock(&gpu->lock);
	revoke(gpu, buffer);
	mutex_lock(&gpu->lock);
	return 0;
}

static int sample_read(struct gpu *gpu, const struct sample_read *args)
{
	struct buffer *buffer = find_buffer(gpu, args->buffer);

	if (!buffer)
		return -ENOENT;
	if (copy_to_user(u64_to_user_ptr(args->data), page_address(buffer->page), SAMPLE_BYTES))
		return -EFAULT;
	return 0;
}

static void sample_fault(void *data, const struct linkmmu_fault *fault)
{
	pr_debug("GPU %u faulted at NPA %#llx: status %u\n", fault->source, fault->npa,
		 fault->status);
}

static int sample_bind(struct gpu *gpu, int fd)
{
	static const struct linkmmu_driver_ops ops = { .fault = sample_fault };
	struct linkmmu_dev *mmu = linkmmu_dev_from_fd(fd, &ops, gpu);
	struct linkmmu_config config = {};
	int error;

	if (IS_ERR(mmu))
		return PTR_ERR(mmu);
	linkmmu_dev_get_config(mmu, &config);
	config.flags |= LINKMMU_CONFIG_TIMED_INVALIDATION | LINKMMU_CONFIG_HOST_CLOCK;
	config.flags &= ~LINKMMU_CONFIG_FLUSH_ON_MAP;
	config.invalidate_latency_ps = latency_ms * PS_PER_MS;
	error = linkmmu_dev_set_config(mmu, &config);
	if (error)
		linkmmu_dev_release(mmu);
	else
		gpu->mmu = mmu;
	return error;
}

union sample_args {
	s32 fd;
	u64 buffer;
	struct sample_export export;
	struct sample_import import;
	struct sample_read read;
};

static int dispatch(struct gpu *gpu, unsigned int command, union sample_args *args)
{
	switch (command) {
	case SAMPLE_BIND:
		return gpu->mmu ? -EBUSY : sample_bind(gpu, args->fd);
	case SAMPLE_EXPORT:
		return gpu->mmu ? sample_export(gpu, &args->export) : -ENXIO;
	case SAMPLE_IMPORT:
		return sample_import(gpu, &args->import);
	case SAMPLE_REVOKE:
		return sample_revoke(gpu, args->buffer);
	case SAMPLE_READ:
		return sample_read(gpu, &args->read);
	default:
		return -ENOTTY;
	}
}

static long sample_ioctl(struct file *file, unsigned int command, unsigned long pointer)
{
	struct gpu *gpu = file->private_data;
	size_t size = _IOC_SIZE(command);
	union sample_args args = {};
	int error;

	if (size > sizeof(args))
		return -ENOTTY;
	if (copy_from_user(&args, (void __user *)pointer, size))
		return -EFAULT;
	mutex_lock(&gpu->lock);
	error = dispatch(gpu, command, &args);
	mutex_unlock(&gpu->lock);
	if (!error && _IOC_DIR(command) & _IOC_READ &&
	    copy_to_user((void __user *)pointer, &args, size))
		return -EFAULT;
	return error;
}

static int sample_open(struct inode *inode, struct file *file)
{
	struct gpu *gpu = kzalloc(sizeof(*gpu), GFP_KERNEL);

	if (!gpu)
		return -ENOMEM;
	gpu->link = alloc_workqueue("linkmmu_sample", WQ_UNBOUND, 0);
	if (!gpu->link) {
		kfree(gpu);
		return -ENOMEM;
	}
	mutex_init(&gpu->lock);
	INIT_LIST_HEAD(&gpu->buffers);
	ida_init(&gpu->vram);
	ida_init(&gpu->npas);
	file->private_data = gpu;
	return 0;
}

static int sample_release(struct inode *inode, struct file *file)
{
	struct gpu *gpu = file->private_data;
	struct buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, &gpu->buffers, node)
		revoke(gpu, buffer);
	destroy_workqueue(gpu->link);
	if (gpu->mmu)
		linkmmu_dev_release(gpu->mmu);
	ida_destroy(&gpu->vram);
	ida_destroy(&gpu->npas);
	kfree(gpu);
	return 0;
}

static const struct file_operations sample_operations = {
	.owner = THIS_MODULE,
	.open = sample_open,
	.release = sample_release,
	.unlocked_ioctl = sample_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice sample_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "linkmmu_sample",
	.fops = &sample_operations,
};
module_misc_device(sample_device);

MODULE_DESCRIPTION("Sample scale-up driver for linkmmu");
MODULE_LICENSE("Dual MIT/GPL");
