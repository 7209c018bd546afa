/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the linkmmu module exports to the drivers that are tested against it. */
#ifndef _LINUX_LINKMMU_DRIVER_H
#define _LINUX_LINKMMU_DRIVER_H

#include <linux/linkmmu.h>

/**
 * DOC: A driver's Link MMU
 *
 * A ``struct linkmmu_dev`` is a Link MMU whose table, memory and exports belong to a
 * driver. Userspace can play the remote GPUs meanwhile, through its files.
 *
 * Most calls take the struct of the ioctl with the same name, so <linux/linkmmu.h> has
 * their rules. ``size`` need not be set. They return 0 or a negative errno, and leave the
 * cause of a refusal in ``reason``. No signal makes one fail.
 *
 * Each Link MMU has one sleeping lock, which every call takes, and so does every ioctl.
 * An ioctl copies user memory under it. So hold neither ``mmap_lock`` nor a lock that a page
 * fault may need, and expect a call to wait for as long as such a copy does. Calls may
 * allocate with ``GFP_KERNEL``, which rules out reclaim and MMU notifiers too. The lock is a
 * semaphore, so lockdep does not check these rules.
 */

struct linkmmu_dev;
struct page;

/**
 * struct linkmmu_translation - what a driver's table says of an NPA
 * @spa: the page's first SPA, a multiple of its size
 * @page_size: a power of two from 4 KiB, which is preset, to 1 GiB. Where nothing is
 *             mapped, the size of the aligned hole, which a burst must not leave
 * @rights: &enum linkmmu_rights
 * @source: the one source that may use it, or %LINKMMU_ANY_SOURCE, which is preset
 * @retry: as %LINKMMU_MAP_RETRY
 */
struct linkmmu_translation {
	u64 spa;
	u64 page_size;
	u16 rights;
	u16 source;
	bool retry;
};

/**
 * struct linkmmu_driver_ops - a driver's callbacks, kept until the release; each may be NULL
 * @fault: gets each fault, oldest first, which read() then does not. It runs in a work item
 *         with no lock held, and may make any call but linkmmu_dev_release(). Past
 *         &linkmmu_limits.max_faults waiting ones, new ones count only as ``faults_dropped``
 * @walk: for a driver with a table format of its own: fills in the page at an NPA, or returns
 *        false if there is none. It runs under the Link MMU's lock, in any task, and may
 *        sleep. It must make no call here, and take no lock that is held round one. The
 *        checker calls it too, so it must change nothing. A walk takes as long as one of
 *        the built-in table for such a page, and TLBs keep the result until it is invalidated
 */
struct linkmmu_driver_ops {
	void (*fault)(void *data, const struct linkmmu_fault *fault);
	bool (*walk)(void *data, u64 npa, struct linkmmu_translation *page);
};

/**
 * linkmmu_dev_create() - create a Link MMU with the default settings
 * @ops: the callbacks, or NULL
 * @data: for them
 *
 * Context: Process context. May sleep.
 * Return: the Link MMU, or an ERR_PTR(): -ENOMEM, or -ENOSPC at the current user's limit.
 */
struct linkmmu_dev *linkmmu_dev_create(const struct linkmmu_driver_ops *ops, void *data);

/**
 * linkmmu_dev_from_fd() - take over the Link MMU of an open /dev/linkmmu
 * @fd: its descriptor in the current process
 * @ops: the callbacks, which may run before this returns; or NULL
 * @data: for them
 *
 * It then lives until both the file is closed and the driver has released it.
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: the Link MMU, or an ERR_PTR(): -EBADF, -EINVAL for any other kind of file, -ENOMEM,
 * or -EBUSY if it has a driver, or anything mapped, pinned or exported.
 */
struct linkmmu_dev *linkmmu_dev_from_fd(int fd, const struct linkmmu_driver_ops *ops, void *data);

/**
 * linkmmu_dev_release() - make a final audit, and give the Link MMU up
 * @dev: the Link MMU, which no other call may be using
 *
 * Whatever the driver has left mapped, pinned or exported is removed. No callback runs
 * afterwards.
 *
 * Context: Process context. Takes the Link MMU's lock, and waits for a fault callback.
 */
void linkmmu_dev_release(struct linkmmu_dev *dev);

/**
 * linkmmu_dev_set_name() - let processes open the Link MMU as peers
 * @dev: the Link MMU
 * @args: the name, which becomes one of the current user's
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_SET_NAME.
 */
int linkmmu_dev_set_name(struct linkmmu_dev *dev, struct linkmmu_name *args);

/**
 * linkmmu_dev_pin() - put kernel pages behind an SPA range
 * @dev: the Link MMU
 * @spa: the first SPA, a multiple of 4 KiB
 * @pages: each gets a reference, so none may be a slab's, or the tail of an allocation
 *         that is neither compound nor split. The array is copied
 * @count: how many, of ``PAGE_SIZE`` each
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_PIN.
 */
int linkmmu_dev_pin(struct linkmmu_dev *dev, u64 spa, struct page *const *pages, size_t count);

/**
 * linkmmu_dev_wait() - wait until an invalidation or a shootdown is done
 * @dev: the Link MMU
 * @done_ps: as the call that started it gave it
 * @timeout_ps: the longest wait
 *
 * It moves the clock on, or under %LINKMMU_CONFIG_HOST_CLOCK sleeps.
 *
 * Context: Process context. Takes the Link MMU's lock, but not while it sleeps.
 * Return: 0, -ETIMEDOUT, or -EOVERFLOW if the wait passes %LINKMMU_TIME_MAX.
 */
int linkmmu_dev_wait(struct linkmmu_dev *dev, u64 done_ps, u64 timeout_ps);

/**
 * linkmmu_dev_access() - make one request, as a remote GPU would
 * @dev: the Link MMU
 * @import_id: as &linkmmu_submit.import_id
 * @request: the request; its count and its data pointer are ignored
 * @data: its bytes or its &struct linkmmu_atomic, in kernel memory; or NULL
 * @done: receives the result. A fault is a status there, and no failure of the call
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_SUBMIT.
 */
int linkmmu_dev_access(struct linkmmu_dev *dev, u64 import_id, const struct linkmmu_burst *request,
		       void *data, struct linkmmu_completion *done);

/**
 * linkmmu_dev_get_config() - read the settings
 * @dev: the Link MMU
 * @args: receives them
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_GET_CONFIG.
 */
int linkmmu_dev_get_config(struct linkmmu_dev *dev, struct linkmmu_config *args);

/**
 * linkmmu_dev_set_config() - change the settings, and empty the caches
 * @dev: the Link MMU
 * @args: all of them, usually from linkmmu_dev_get_config()
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_SET_CONFIG.
 */
int linkmmu_dev_set_config(struct linkmmu_dev *dev, struct linkmmu_config *args);

/**
 * linkmmu_dev_get_counters() - read the counters and the clock
 * @dev: the Link MMU
 * @args: receives them
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_GET_COUNTERS.
 */
int linkmmu_dev_get_counters(struct linkmmu_dev *dev, struct linkmmu_counters *args);

/**
 * linkmmu_dev_unpin() - free an SPA range, and drop the references to its pages
 * @dev: the Link MMU
 * @args: the range, and the buffer that is released
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_UNPIN.
 */
int linkmmu_dev_unpin(struct linkmmu_dev *dev, struct linkmmu_unpin *args);

/**
 * linkmmu_dev_map() - map NPAs to SPAs, or make accesses to them retry
 * @dev: the Link MMU
 * @args: the pages
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_MAP, or -EOPNOTSUPP for a driver with a walk of its own.
 */
int linkmmu_dev_map(struct linkmmu_dev *dev, struct linkmmu_map *args);

/**
 * linkmmu_dev_unmap() - remove pages, and start to invalidate them unless told not to
 * @dev: the Link MMU
 * @args: the range
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_UNMAP, or -EOPNOTSUPP for a driver with a walk of its own.
 */
int linkmmu_dev_unmap(struct linkmmu_dev *dev, struct linkmmu_unmap *args);

/**
 * linkmmu_dev_invalidate() - start to drop a range from the Link MMU's caches
 * @dev: the Link MMU
 * @args: the range; receives the time to wait for
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_INVALIDATE.
 */
int linkmmu_dev_invalidate(struct linkmmu_dev *dev, struct linkmmu_invalidate *args);

/**
 * linkmmu_dev_export() - offer NPAs to importers
 * @dev: the Link MMU
 * @args: the range; receives its id and its handle
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_EXPORT.
 */
int linkmmu_dev_export(struct linkmmu_dev *dev, struct linkmmu_export *args);

/**
 * linkmmu_dev_unexport() - end a handle, shoot its importers' TLBs down, or reuse its NPAs
 * @dev: the Link MMU
 * @args: the export and the steps
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_UNEXPORT.
 */
int linkmmu_dev_unexport(struct linkmmu_dev *dev, struct linkmmu_unexport *args);

/**
 * linkmmu_dev_import_handle() - map an export on a remote GPU
 * @dev: the Link MMU
 * @args: the handle and the GPU; receives an id that any file of the Link MMU can use
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_IMPORT_HANDLE.
 */
int linkmmu_dev_import_handle(struct linkmmu_dev *dev, struct linkmmu_import_handle *args);

/**
 * linkmmu_dev_withdraw() - unmap an import on its remote GPU
 * @dev: the Link MMU
 * @args: the import
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_WITHDRAW.
 */
int linkmmu_dev_withdraw(struct linkmmu_dev *dev, struct linkmmu_withdraw *args);

/**
 * linkmmu_dev_inject() - make something go wrong
 * @dev: the Link MMU
 * @args: what, and when
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_INJECT.
 */
int linkmmu_dev_inject(struct linkmmu_dev *dev, struct linkmmu_inject *args);

/**
 * linkmmu_dev_read_violation() - take the oldest violation
 * @dev: the Link MMU
 * @args: receives it
 *
 * Context: Process context. Takes the Link MMU's lock, and may sleep.
 * Return: as %LINKMMU_READ_VIOLATION.
 */
int linkmmu_dev_read_violation(struct linkmmu_dev *dev, struct linkmmu_violation_record *args);

#endif /* _LINUX_LINKMMU_DRIVER_H */
