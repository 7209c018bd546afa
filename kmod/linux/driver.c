// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The exported calls. They run the ioctls' handlers, so that there is one of everything. */
#include <linux/delay.h>
#include <linux/linkmmu_driver.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "core/fault.h"
#include "core/invalidation.h"
#include "core/lifecycle.h"
#include "core/reason.h"
#include "file.h"
#include "holder.h"
#include "ioctl/dispatch.h"
#include "name.h"

#define PSEC_PER_USEC 1000000

struct linkmmu_dev {
	struct lmmu_instance *instance;
	const struct linkmmu_driver_ops *ops;
	void *data;
	struct lmmu_drivers_table table;
	struct wait_queue_entry fault_reader;
	struct work_struct fault_work;
};

/* The callbacks */

static struct lmmu_leaf walk_drivers_table(struct lmmu_drivers_table *table, u64 npa)
{
	struct linkmmu_translation page = { .page_size = LINKMMU_PAGE_4K,
					    .source = LINKMMU_ANY_SOURCE };
	struct linkmmu_dev *dev = container_of(table, struct linkmmu_dev, table);
	bool mapped = dev->ops->walk(dev->data, npa, &page);
	int shift = lmmu_page_shift(page.page_size);

	if (shift >= 0 && !mapped)
		return (struct lmmu_leaf){ 0, shift };
	if (shift < 0 ||
	    lmmu_check_range(page.spa, page.page_size, page.page_size, LINKMMU_ERR_SPA_RANGE) ||
	    page.rights & ~LINKMMU_RIGHTS_ALL ||
	    (page.source >= LINKMMU_SOURCES && page.source != LINKMMU_ANY_SOURCE)) {
		pr_notice_ratelimited("linkmmu: %ps gave an invalid page for NPA %#llx\n",
				      dev->ops->walk, npa);
		return (struct lmmu_leaf){ 0, LMMU_PAGE_SHIFT };
	}
	return (struct lmmu_leaf){ lmmu_pte_make(page.spa, page.rights, page.source) |
					   (page.retry ? LMMU_PTE_RETRY : 0),
				   shift };
}

static bool take_fault(struct lmmu_instance *instance, struct linkmmu_fault *fault)
{
	struct lmmu *mmu = instance->mmu;
	bool found;

	lmmu_instance_enter_for_driver(instance);
	found = lmmu_has_faults(mmu);
	if (found) {
		*fault = *lmmu_oldest_fault(&mmu->faults);
		lmmu_drop_oldest_fault(&mmu->faults);
	}
	lmmu_instance_leave(instance);
	return found;
}

/* One at a time, or peers that keep faulting could hold up a release. */
static void deliver_fault(struct work_struct *work)
{
	struct linkmmu_dev *dev = container_of(work, struct linkmmu_dev, fault_work);
	struct linkmmu_fault fault;

	if (!take_fault(dev->instance, &fault))
		return;
	dev->ops->fault(dev->data, &fault);
	schedule_work(work);
}

static int wake_fault_reader(struct wait_queue_entry *reader, unsigned int mode, int flags,
			     void *key)
{
	schedule_work(&container_of(reader, struct linkmmu_dev, fault_reader)->fault_work);
	return 0;
}

/* Taking and releasing a Link MMU */

static void hand_over(struct lmmu_instance *instance, struct linkmmu_dev *dev)
{
	struct lmmu *mmu = instance->mmu;

	instance->driver = dev ? dev->ops : NULL;
	mmu->drivers_table = dev && dev->ops->walk ? &dev->table : NULL;
	mmu->table.unkillable = dev;
	mmu->memory.regions.unkillable = dev;
	lmmu_empty(mmu);
}

static bool is_in_use(const struct lmmu *mmu)
{
	return mmu->table.mapped_bytes || mmu->memory.regions.mapped_bytes ||
	       mmu->exports.nr_exports;
}

/* Takes over the caller's hold on @instance, which may be an ERR_PTR(). */
static struct linkmmu_dev *claim(struct lmmu_instance *instance,
				 const struct linkmmu_driver_ops *ops, void *data)
{
	static const struct linkmmu_driver_ops no_ops;
	struct linkmmu_dev *dev;
	bool busy;

	if (IS_ERR(instance))
		return ERR_CAST(instance);
	dev = kzalloc(sizeof(*dev), GFP_KERNEL);
	if (!dev) {
		lmmu_let_go(instance);
		return ERR_PTR(-ENOMEM);
	}
	dev->instance = instance;
	dev->ops = ops ?: &no_ops;
	dev->data = data;
	dev->table.walk = walk_drivers_table;
	init_waitqueue_func_entry(&dev->fault_reader, wake_fault_reader);
	INIT_WORK(&dev->fault_work, deliver_fault);

	lmmu_instance_enter_for_driver(instance);
	busy = instance->driver || is_in_use(instance->mmu);
	if (!busy) {
		hand_over(instance, dev);
		lmmu_fault_queue_clear(&instance->mmu->faults);
		if (dev->ops->fault)
			add_wait_queue(&instance->mmu->faults.readers, &dev->fault_reader);
	}
	lmmu_instance_leave(instance);
	if (!busy)
		return dev;
	kfree(dev);
	lmmu_let_go(instance);
	return ERR_PTR(-EBUSY);
}

struct linkmmu_dev *linkmmu_dev_create(const struct linkmmu_driver_ops *ops, void *data)
{
	return claim(lmmu_hold_new(), ops, data);
}
EXPORT_SYMBOL_GPL(linkmmu_dev_create);

struct linkmmu_dev *linkmmu_dev_from_fd(int fd, const struct linkmmu_driver_ops *ops, void *data)
{
	return claim(lmmu_hold_by_fd(fd), ops, data);
}
EXPORT_SYMBOL_GPL(linkmmu_dev_from_fd);

static struct lmmu *enter(struct linkmmu_dev *dev)
{
	might_sleep();
	lmmu_instance_enter_for_driver(dev->instance);
	return dev->instance->mmu;
}

static int leave(struct linkmmu_dev *dev, unsigned int command, enum linkmmu_reason reason)
{
	lmmu_instance_publish(dev->instance, command, reason);
	lmmu_instance_leave(dev->instance);
	return lmmu_reason_errno(reason);
}

void linkmmu_dev_release(struct linkmmu_dev *dev)
{
	struct lmmu_call audit = { .args.audit.flags = LINKMMU_AUDIT_FINAL };

	if (dev->ops->fault)
		remove_wait_queue(&dev->instance->mmu->faults.readers, &dev->fault_reader);
	cancel_work_sync(&dev->fault_work);

	lmmu_run_for_driver(enter(dev), LINKMMU_AUDIT, &audit);
	hand_over(dev->instance, NULL);
	leave(dev, LINKMMU_AUDIT, LINKMMU_OK);
	lmmu_let_go(dev->instance);
	kfree(dev);
}
EXPORT_SYMBOL_GPL(linkmmu_dev_release);

/* The commands */

static int run(struct linkmmu_dev *dev, unsigned int command, void *args, u32 size)
{
	struct lmmu_call call = {};
	enum linkmmu_reason reason;

	memcpy(&call.args, args, size);
	call.args.header = (struct lmmu_header){ .size = size };
	reason = lmmu_run_for_driver(enter(dev), command, &call);
	call.args.header.reason = reason;
	memcpy(args, &call.args, size);
	return leave(dev, command, reason);
}

int linkmmu_dev_set_name(struct linkmmu_dev *dev, struct linkmmu_name *args)
{
	enter(dev);
	args->reason = lmmu_name_check(args, LINKMMU_NAME_GROUP) ?:
			       lmmu_name_reserve(dev->instance, args);
	if (!args->reason)
		lmmu_name_publish(dev->instance);
	return leave(dev, LINKMMU_SET_NAME, args->reason);
}
EXPORT_SYMBOL_GPL(linkmmu_dev_set_name);

int linkmmu_dev_pin(struct linkmmu_dev *dev, u64 spa, struct page *const *pages, size_t count)
{
	struct lmmu_call call = { .pages = pages, .args.pin.spa = spa };

	if (!pages)
		return -EFAULT;
	if (check_shl_overflow(count, PAGE_SHIFT, &call.args.pin.length))
		return -EOVERFLOW;
	return leave(dev, LINKMMU_PIN, lmmu_run_for_driver(enter(dev), LINKMMU_PIN, &call));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_pin);

int linkmmu_dev_wait(struct linkmmu_dev *dev, u64 done_ps, u64 timeout_ps)
{
	struct linkmmu_wait wait = {};
	struct lmmu *mmu = enter(dev);
	int error;

	lmmu_catch_up(mmu);
	wait.time_ps = min(done_ps, mmu->clock_ps + min(timeout_ps, LINKMMU_TIME_MAX));
	leave(dev, LINKMMU_WAIT, LINKMMU_OK);

	while (!(error = run(dev, LINKMMU_WAIT, &wait, sizeof(wait))) && wait.left_ps)
		fsleep(div_u64(wait.left_ps, PSEC_PER_USEC) + 1);
	return error ?: wait.time_ps < done_ps ? -ETIMEDOUT : 0;
}
EXPORT_SYMBOL_GPL(linkmmu_dev_wait);

int linkmmu_dev_access(struct linkmmu_dev *dev, u64 import_id, const struct linkmmu_burst *request,
		       void *data, struct linkmmu_completion *done)
{
	struct linkmmu_burst burst = *request;

	return leave(dev, LINKMMU_SUBMIT,
		     lmmu_submit_for_driver(enter(dev), import_id, &burst, data, done));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_access);

int linkmmu_dev_get_config(struct linkmmu_dev *dev, struct linkmmu_config *args)
{
	return run(dev, LINKMMU_GET_CONFIG, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_get_config);

int linkmmu_dev_set_config(struct linkmmu_dev *dev, struct linkmmu_config *args)
{
	return run(dev, LINKMMU_SET_CONFIG, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_set_config);

int linkmmu_dev_get_counters(struct linkmmu_dev *dev, struct linkmmu_counters *args)
{
	return run(dev, LINKMMU_GET_COUNTERS, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_get_counters);

int linkmmu_dev_unpin(struct linkmmu_dev *dev, struct linkmmu_unpin *args)
{
	return run(dev, LINKMMU_UNPIN, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_unpin);

int linkmmu_dev_map(struct linkmmu_dev *dev, struct linkmmu_map *args)
{
	return dev->ops->walk ? -EOPNOTSUPP : run(dev, LINKMMU_MAP, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_map);

int linkmmu_dev_unmap(struct linkmmu_dev *dev, struct linkmmu_unmap *args)
{
	return dev->ops->walk ? -EOPNOTSUPP : run(dev, LINKMMU_UNMAP, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_unmap);

int linkmmu_dev_invalidate(struct linkmmu_dev *dev, struct linkmmu_invalidate *args)
{
	return run(dev, LINKMMU_INVALIDATE, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_invalidate);

int linkmmu_dev_export(struct linkmmu_dev *dev, struct linkmmu_export *args)
{
	return run(dev, LINKMMU_EXPORT, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_export);

int linkmmu_dev_unexport(struct linkmmu_dev *dev, struct linkmmu_unexport *args)
{
	return run(dev, LINKMMU_UNEXPORT, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_unexport);

int linkmmu_dev_import_handle(struct linkmmu_dev *dev, struct linkmmu_import_handle *args)
{
	return run(dev, LINKMMU_IMPORT_HANDLE, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_import_handle);

int linkmmu_dev_withdraw(struct linkmmu_dev *dev, struct linkmmu_withdraw *args)
{
	return run(dev, LINKMMU_WITHDRAW, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_withdraw);

int linkmmu_dev_inject(struct linkmmu_dev *dev, struct linkmmu_inject *args)
{
	return run(dev, LINKMMU_INJECT, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_inject);

int linkmmu_dev_read_violation(struct linkmmu_dev *dev, struct linkmmu_violation_record *args)
{
	return run(dev, LINKMMU_READ_VIOLATION, args, sizeof(*args));
}
EXPORT_SYMBOL_GPL(linkmmu_dev_read_violation);
