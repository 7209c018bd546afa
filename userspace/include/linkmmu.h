/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef LINKMMU_H
#define LINKMMU_H

#include <stddef.h>
#include <stdint.h>

#include <linux/linkmmu.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: One Link MMU
 *
 * A ``struct linkmmu`` is one GPU's Link MMU, and is opaque. Each ioctl has a call
 * of the same name that takes the same struct, so <linux/linkmmu.h> has the rules
 * for them all. They return 0 or a negative errno, and leave the cause of a refusal
 * in the struct's ``reason``::
 *
 *     struct linkmmu_map map = {
 *             .size = sizeof(map),
 *             .length = LINKMMU_PAGE_2M,
 *             .rights = LINKMMU_RIGHTS_ALL,
 *             .source = LINKMMU_ANY_SOURCE,
 *     };
 *
 *     if (linkmmu_map(mmu, &map))
 *             fprintf(stderr, "%s\n", linkmmu_reason_text(map.reason));
 *
 * Threads may share a Link MMU. The library never prints and never exits.
 */

#define LINKMMU_API __attribute__((visibility("default")))

struct linkmmu;

/**
 * enum linkmmu_backend - where the Link MMU runs; both give the same results
 * @LINKMMU_BACKEND_KERNEL: in the module, through /dev/linkmmu
 * @LINKMMU_BACKEND_LOCAL: the module's source, compiled into this library. It has no
 *                         tracepoints, and it trusts pointers as any library does:
 *                         memory must stay valid while it is pinned.
 */
enum linkmmu_backend {
	LINKMMU_BACKEND_KERNEL = 0,
	LINKMMU_BACKEND_LOCAL = 1,
};

/**
 * linkmmu_open() - create a Link MMU with the default configuration
 * @backend: where it runs
 * @mmu: receives the Link MMU
 *
 * Return: 0, or a negative errno: -ENOENT if the module is not loaded, -EACCES without
 * the right to use the device, -ENOSPC at &linkmmu_limits.max_user_instances,
 * -EOPNOTSUPP for an unknown backend.
 */
LINKMMU_API int linkmmu_open(enum linkmmu_backend backend, struct linkmmu **mmu);

/**
 * linkmmu_open_error_text() - put an error of linkmmu_open() in words
 * @error: what it returned
 *
 * Return: as strerror(), except that a limit is named, with its remedy.
 */
LINKMMU_API const char *linkmmu_open_error_text(int error);

/**
 * linkmmu_close() - free a Link MMU with its mappings and pins
 * @mmu: the Link MMU, or NULL
 */
LINKMMU_API void linkmmu_close(struct linkmmu *mmu);

/**
 * linkmmu_get_limits() - read how much a Link MMU may use
 * @mmu: the Link MMU
 * @limits: receives the limits
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_get_limits(struct linkmmu *mmu, struct linkmmu_limits *limits);

/**
 * linkmmu_get_plugin() - read the name of a replacement policy or a prefetcher
 * @mmu: the Link MMU
 * @plugin: its kind and its index; receives the name
 *
 * Return: 0 or a negative errno: -ENOENT past the last one.
 */
LINKMMU_API int linkmmu_get_plugin(struct linkmmu *mmu, struct linkmmu_plugin *plugin);

/**
 * linkmmu_get_config() - read the settings
 * @mmu: the Link MMU
 * @config: receives them
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_get_config(struct linkmmu *mmu, struct linkmmu_config *config);

/**
 * linkmmu_set_config() - change the settings, and empty the caches
 * @mmu: the Link MMU
 * @config: all the settings, usually from linkmmu_get_config()
 *
 * Return: 0 or a negative errno. &linkmmu_config.refused_field then says which
 * setting is at fault.
 */
LINKMMU_API int linkmmu_set_config(struct linkmmu *mmu, struct linkmmu_config *config);

/**
 * linkmmu_get_counters() - read the counters and the clock
 * @mmu: the Link MMU
 * @counters: receives them
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_get_counters(struct linkmmu *mmu, struct linkmmu_counters *counters);

/**
 * linkmmu_reset() - clear the clock, the caches, the counters and the fault queue
 * @mmu: the Link MMU
 * @reset: zero but for its size
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_reset(struct linkmmu *mmu, struct linkmmu_reset *reset);

/**
 * linkmmu_map() - map consecutive NPAs to consecutive SPAs
 * @mmu: the Link MMU
 * @map: the range, its rights and its source
 *
 * Return: 0 or a negative errno: -EEXIST if part of the range is mapped already.
 */
LINKMMU_API int linkmmu_map(struct linkmmu *mmu, struct linkmmu_map *map);

/**
 * linkmmu_unmap() - remove the pages in a range, and by default invalidate it
 * @mmu: the Link MMU
 * @unmap: the range; receives when the invalidation is done
 *
 * Return: 0 or a negative errno: -ENOENT if nothing in the range is mapped.
 */
LINKMMU_API int linkmmu_unmap(struct linkmmu *mmu, struct linkmmu_unmap *unmap);

/**
 * linkmmu_invalidate() - drop a range from the TLBs and the walk caches
 * @mmu: the Link MMU
 * @invalidate: the range; receives when that is done
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_invalidate(struct linkmmu *mmu, struct linkmmu_invalidate *invalidate);

/**
 * linkmmu_set_tenant() - say whose the NPAs from one on are
 * @mmu: the Link MMU
 * @args: the tenant, and its first NPA
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_set_tenant(struct linkmmu *mmu, struct linkmmu_tenant *args);

/**
 * linkmmu_get_evictions() - count one tenant's entries that another's fills have replaced
 * @mmu: the Link MMU
 * @args: the two tenants; receives the counts
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_get_evictions(struct linkmmu *mmu, struct linkmmu_evictions *args);

/**
 * linkmmu_get_leaf() - read the live page table, past the caches
 * @mmu: the Link MMU
 * @leaf: an NPA; receives its translation
 *
 * Return: 0 or a negative errno: -ENOENT if the NPA is not mapped.
 */
LINKMMU_API int linkmmu_get_leaf(struct linkmmu *mmu, struct linkmmu_leaf *leaf);

/**
 * linkmmu_pin() - put the caller's memory behind a range of SPAs
 * @mmu: the Link MMU
 * @pin: the range and the memory
 *
 * Return: 0 or a negative errno: -EEXIST if part of the range has memory already,
 * -ENOMEM also if RLIMIT_MEMLOCK is too low.
 */
LINKMMU_API int linkmmu_pin(struct linkmmu *mmu, struct linkmmu_pin *pin);

/**
 * linkmmu_unpin() - take the memory from behind a range of SPAs
 * @mmu: the Link MMU
 * @unpin: the range
 *
 * Return: 0 or a negative errno: -ENOENT if nothing in the range has memory.
 */
LINKMMU_API int linkmmu_unpin(struct linkmmu *mmu, struct linkmmu_unpin *unpin);

/**
 * linkmmu_submit() - process a batch of bursts, in order
 * @mmu: the Link MMU
 * @submit: the bursts, and room for their completions
 *
 * Return: 0, even if requests faulted; or a negative errno, and the first
 * &linkmmu_submit.bursts_done bursts stand.
 */
LINKMMU_API int linkmmu_submit(struct linkmmu *mmu, struct linkmmu_submit *submit);

/**
 * linkmmu_ioctl() - issue any command by its number
 * @mmu: the Link MMU
 * @command: %LINKMMU_MAP, for example
 * @args: the command's struct
 *
 * On the kernel backend this also reaches commands that are newer than the library.
 *
 * Return: 0 or a negative errno: -ENOTTY for an unknown command.
 */
LINKMMU_API int linkmmu_ioctl(struct linkmmu *mmu, unsigned int command, void *args);

/**
 * linkmmu_read_faults() - take faults from the queue, without waiting
 * @mmu: the Link MMU
 * @faults: receives them, oldest first
 * @room: how many fit, at least 1
 *
 * Return: how many were taken, which may be 0, or a negative errno.
 */
LINKMMU_API int linkmmu_read_faults(struct linkmmu *mmu, struct linkmmu_fault *faults, size_t room);

/**
 * linkmmu_poll_fd() - get a descriptor that polls readable while faults are queued
 * @mmu: the Link MMU, which keeps the descriptor; neither read nor close it
 *
 * Return: the descriptor, or a negative errno.
 */
LINKMMU_API int linkmmu_poll_fd(struct linkmmu *mmu);

/**
 * linkmmu_wait() - let time pass, as until an invalidation is done
 * @mmu: the Link MMU
 * @args: until when
 *
 * Unlike the ioctl, it sleeps for as long as %LINKMMU_CONFIG_HOST_CLOCK needs.
 *
 * Return: 0 or a negative errno: -EOVERFLOW for %LINKMMU_NEVER.
 */
LINKMMU_API int linkmmu_wait(struct linkmmu *mmu, struct linkmmu_wait *args);

/**
 * linkmmu_inject() - make something go wrong
 * @mmu: the Link MMU
 * @args: what, and when
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_inject(struct linkmmu *mmu, struct linkmmu_inject *args);

/**
 * linkmmu_read_violation() - take the oldest violation
 * @mmu: the Link MMU
 * @args: receives it
 *
 * Return: 0 or a negative errno: -ENOENT if there is none.
 */
LINKMMU_API int linkmmu_read_violation(struct linkmmu *mmu, struct linkmmu_violation_record *args);

/**
 * linkmmu_audit() - raise a violation for what revokes still lack
 * @mmu: the Link MMU
 * @args: which, and whether all should be over
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_audit(struct linkmmu *mmu, struct linkmmu_audit *args);

/**
 * linkmmu_export() - offer NPAs to importers
 * @mmu: the Link MMU
 * @args: the range; receives its id and its handle
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_export(struct linkmmu *mmu, struct linkmmu_export *args);

/**
 * linkmmu_unexport() - end a handle, shoot its importers' TLBs down, or reuse its NPAs
 * @mmu: the Link MMU
 * @args: the export and the steps
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_unexport(struct linkmmu *mmu, struct linkmmu_unexport *args);

/**
 * linkmmu_import_handle() - map an export on a remote GPU
 * @mmu: the Link MMU
 * @args: the handle and the GPU; receives the import's id and its NPAs
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_import_handle(struct linkmmu *mmu, struct linkmmu_import_handle *args);

/**
 * linkmmu_withdraw() - unmap an import on its remote GPU
 * @mmu: the Link MMU
 * @args: the import
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_withdraw(struct linkmmu *mmu, struct linkmmu_withdraw *args);

/**
 * linkmmu_set_name() - let other processes open a Link MMU
 * @mmu: the Link MMU
 * @args: the name, and whom it admits
 *
 * Return: 0 or a negative errno: -ENOTTY on the local backend.
 */
LINKMMU_API int linkmmu_set_name(struct linkmmu *mmu, struct linkmmu_name *args);

/**
 * linkmmu_open_name() - become a peer of a Link MMU in the module
 * @args: its name, and if that is another user's, the user
 * @mmu: receives the Link MMU, which linkmmu_close() then leaves to its owner
 *
 * Return: 0, or a negative errno: as linkmmu_open() with ``reason`` 0, or as the ioctl.
 */
LINKMMU_API int linkmmu_open_name(struct linkmmu_name *args, struct linkmmu **mmu);

/**
 * linkmmu_reason_text() - put the cause of a refusal in words
 * @reason: &enum linkmmu_reason
 *
 * Return: a static phrase for people, whose wording may change, or "unknown".
 */
LINKMMU_API const char *linkmmu_reason_text(unsigned int reason);

/**
 * linkmmu_backend_name() - get a backend's name, such as "local"
 * @backend: &enum linkmmu_backend
 *
 * Return: a static string, as the command prints it, or "unknown".
 */
LINKMMU_API const char *linkmmu_backend_name(unsigned int backend);

/**
 * linkmmu_outcome_name() - get an outcome's name, such as "l1_hit"
 * @outcome: &enum linkmmu_outcome
 *
 * Return: a static string, as commands and tracepoints print it, or "unknown".
 */
LINKMMU_API const char *linkmmu_outcome_name(unsigned int outcome);

/**
 * linkmmu_op_name() - get an operation's name, such as "fetch-add"
 * @op: &enum linkmmu_op
 *
 * Return: a static string, as commands and tracepoints print it, or "unknown".
 */
LINKMMU_API const char *linkmmu_op_name(unsigned int op);

/**
 * linkmmu_status_name() - get a status's name, such as "decode_error"
 * @status: &enum linkmmu_status
 *
 * Return: a static string, as commands and tracepoints print it, or "unknown".
 */
LINKMMU_API const char *linkmmu_status_name(unsigned int status);

/**
 * linkmmu_cause_name() - get a cause's name, such as "unmapped"
 * @cause: &enum linkmmu_cause
 *
 * Return: a static string, as commands and tracepoints print it, or "unknown".
 */
LINKMMU_API const char *linkmmu_cause_name(unsigned int cause);

/**
 * linkmmu_violation_name() - get a violation's lower-case name, such as "missed_unmap"
 * @kind: &enum linkmmu_violation_kind
 *
 * Return: a static string, or "unknown".
 */
LINKMMU_API const char *linkmmu_violation_name(unsigned int kind);

#ifdef __cplusplus
}
#endif

#endif /* LINKMMU_H */
