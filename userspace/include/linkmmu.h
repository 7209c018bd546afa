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
 * A handle is one GPU's Link MMU. Each call is the ioctl of the same name and
 * takes the same struct, so <linux/linkmmu.h> is their reference. They return 0
 * or a negative errno, and leave the cause of a refusal in the struct::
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
 * Threads may share a handle. The library never prints and never exits.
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
 * @mmu: receives the handle
 *
 * Return: 0, or a negative errno: -ENOENT if the module is not loaded, -ENOSPC at
 * &linkmmu_limits.max_user_instances.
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
 * @mmu: the handle, or NULL
 */
LINKMMU_API void linkmmu_close(struct linkmmu *mmu);

LINKMMU_API int linkmmu_get_limits(struct linkmmu *mmu, struct linkmmu_limits *limits);
LINKMMU_API int linkmmu_get_plugin(struct linkmmu *mmu, struct linkmmu_plugin *plugin);
LINKMMU_API int linkmmu_get_config(struct linkmmu *mmu, struct linkmmu_config *config);
LINKMMU_API int linkmmu_set_config(struct linkmmu *mmu, struct linkmmu_config *config);
LINKMMU_API int linkmmu_get_counters(struct linkmmu *mmu, struct linkmmu_counters *counters);
LINKMMU_API int linkmmu_reset(struct linkmmu *mmu, struct linkmmu_reset *reset);
LINKMMU_API int linkmmu_map(struct linkmmu *mmu, struct linkmmu_map *map);
LINKMMU_API int linkmmu_unmap(struct linkmmu *mmu, struct linkmmu_unmap *unmap);
LINKMMU_API int linkmmu_invalidate(struct linkmmu *mmu, struct linkmmu_invalidate *invalidate);
LINKMMU_API int linkmmu_get_leaf(struct linkmmu *mmu, struct linkmmu_leaf *leaf);
LINKMMU_API int linkmmu_pin(struct linkmmu *mmu, struct linkmmu_pin *pin);
LINKMMU_API int linkmmu_unpin(struct linkmmu *mmu, struct linkmmu_unpin *unpin);
LINKMMU_API int linkmmu_submit(struct linkmmu *mmu, struct linkmmu_submit *submit);

/**
 * linkmmu_ioctl() - issue any command by its number
 * @mmu: the handle
 * @command: %LINKMMU_MAP, for example
 * @args: the command's struct
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_ioctl(struct linkmmu *mmu, unsigned int command, void *args);

/**
 * linkmmu_read_faults() - take faults from the queue, without waiting
 * @mmu: the handle
 * @faults: receives them, oldest first
 * @room: how many fit
 *
 * Return: how many were taken, or a negative errno.
 */
LINKMMU_API int linkmmu_read_faults(struct linkmmu *mmu, struct linkmmu_fault *faults, size_t room);

/**
 * linkmmu_poll_fd() - get a descriptor that polls readable while faults are queued
 * @mmu: the handle, which keeps the descriptor
 *
 * Return: the descriptor, or a negative errno.
 */
LINKMMU_API int linkmmu_poll_fd(struct linkmmu *mmu);

/**
 * DOC: Names
 *
 * linkmmu_reason_text() gives a phrase for people. The others give the lower-case
 * word that commands and tracepoints use, such as "l1_hit". All return a static
 * string, which is "unknown" for a value that the library does not know.
 */
LINKMMU_API const char *linkmmu_reason_text(unsigned int reason);
LINKMMU_API const char *linkmmu_backend_name(unsigned int backend);
LINKMMU_API const char *linkmmu_outcome_name(unsigned int outcome);
LINKMMU_API const char *linkmmu_op_name(unsigned int op);
LINKMMU_API const char *linkmmu_status_name(unsigned int status);
LINKMMU_API const char *linkmmu_cause_name(unsigned int cause);

#ifdef __cplusplus
}
#endif

#endif /* LINKMMU_H */
