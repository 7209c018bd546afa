/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The inside of a pod.
 *
 * A frame is a page of a GPU's memory, numbered before it is scattered over SPA space.
 * A window is an NPA range that the owner's Link MMU maps to some of a buffer's frames.
 */
#ifndef LIB_POD_INTERNAL_H
#define LIB_POD_INTERNAL_H

#include <linkmmu_pod.h>

#include "host.h"
#include "pod/source_table.h"
#include "pod/space.h"

#define NO_WINDOW UINT64_MAX
#define PAGE_SIZES 19 /* from 4 KiB to 1 GiB */
#define MAX_VIOLATIONS 256

struct pod_import {
	uint64_t id;
	struct space_range vas;
	uint32_t source;
};

/*
 * What the owner's Link MMU has been told of a buffer, so that its checker can judge it. That
 * waits for the first access or revoke: a run makes a million imports, and needs neither.
 */
struct pod_ledger {
	uint64_t invalidated_ps;
	struct linkmmu_export *exports; /* one for each window, and a physical one */
	size_t export_count;
	struct pod_import *imports;
	size_t import_count;
};

/* The caller's memory behind one page of a buffer, or a part of one. */
struct pod_attachment {
	struct pod_attachment *earlier;
	uint64_t spa;
	uint64_t length;
};

/* Outlives its revoke, to answer for importers that were never withdrawn. */
struct pod_buffer {
	uint64_t length;
	uint64_t page_size;
	uint64_t first_frame; /* among those of its page size */
	uint64_t shared_window;
	void *memory;
	struct pod_attachment *attached; /* the latest, or NULL */
	struct pod_ledger *ledger; /* or NULL */
	uint32_t kinds_reported; /* a bit for each kind of missed step */
	uint16_t owner;
	uint8_t rights; /* 0 until it is exported */
	uint8_t steps_due; /* what a revoke has yet to do */
	bool in_one_piece; /* its frames are not scattered */
	bool revoked; /* at least in part */
	bool revoked_at_once; /* by LINKMMU_REVOKE_ALL */
	bool notified; /* only TLBs can still hold what the source tables have of it */
};

struct pod_gpu {
	struct linkmmu *mmu;
	struct source_table *table;
	struct space imports; /* by VA */
	struct space windows; /* by NPA */
	uint64_t frames_used[PAGE_SIZES];
};

struct violation_queue {
	struct linkmmu_violation *ring;
	unsigned int oldest;
	unsigned int count;
	uint64_t sequence;
};

struct linkmmu_pod {
	uint64_t time_ps;
	uint64_t page_size;
	uint64_t stride;
	enum linkmmu_layout layout;
	uint32_t node_gpus;
	struct linkmmu_buffer_handle handle_key;
	struct pod_buffer *buffers; /* number N is at N - 1 */
	uint32_t buffer_count;
	uint32_t buffer_room;
	struct violation_queue violations;
	uint32_t gpu_count;
	struct pod_gpu gpus[];
};

static inline bool pod_same_node(const struct linkmmu_pod *pod, uint32_t a, uint32_t b)
{
	return a / pod->node_gpus == b / pod->node_gpus;
}

static inline uint32_t pod_number_of(const struct linkmmu_pod *pod, const struct pod_buffer *buffer)
{
	return buffer - pod->buffers + 1;
}

static inline struct linkmmu *pod_mmu_of(const struct linkmmu_pod *pod,
					 const struct pod_buffer *buffer)
{
	return pod->gpus[buffer->owner].mmu;
}

/* How many of @bytes of @buffer one map can take. */
static inline uint64_t pod_piece_bytes(const struct pod_buffer *buffer, uint64_t bytes)
{
	return buffer->in_one_piece ? bytes : buffer->page_size;
}

/* error.c. The macros give the negative errno where compilers and checkers can see it. */
__attribute__((format(printf, 1, 2))) void pod_set_error(const char *format, ...);
#define pod_fail(error, ...) (pod_set_error(__VA_ARGS__), error)
#define pod_no_memory() pod_fail(-ENOMEM, "out of memory")

/* Passes on the failure of an ioctl that was to @verb something. */
int pod_refused(int error, uint32_t gpu, const char *verb, unsigned int reason);

/*
 * arguments.c. A call works on a copy, since the caller's struct may be shorter than ours.
 * @last is the last field of the layout that was first released, and never changes.
 * No layout may end in a pointer: on 32-bit Arm padding would follow, and a later field
 * there would read an old program's junk.
 */
int pod_copy_struct_in(void *copy, size_t size, size_t first_size, const void *given);
void pod_copy_struct_out(void *given, const void *copy, size_t size);
#define pod_copy_in(copy, given, last) \
	pod_copy_struct_in(copy, sizeof(*(given)), offsetofend(typeof(*(given)), last), given)
#define pod_copy_out(given, copy) pod_copy_struct_out(given, copy, sizeof(*(given)))

int pod_check_flags(uint32_t flags, uint32_t known, uint32_t reserved);
int pod_check_gpu(const struct linkmmu_pod *pod, uint32_t gpu);

/* pod.c. It asks each time, since the pod's user may configure a Link MMU directly. */
int pod_flushes_on_map(const struct linkmmu_pod *pod, uint32_t gpu, bool *flushes);

/* buffer.c */
int pod_find_buffer(const struct linkmmu_pod *pod, uint32_t number, struct pod_buffer **buffer);
uint64_t pod_buffer_spa(const struct linkmmu_pod *pod, const struct pod_buffer *buffer,
			uint64_t offset);
int pod_release_memory(struct linkmmu_pod *pod, struct pod_buffer *buffer);
void pod_free_memory(struct pod_buffer *buffer);

/* window.c */
int pod_open_window(struct linkmmu_pod *pod, uint32_t source, uint64_t offset,
		    struct space_range *window);
void pod_cancel_window(struct linkmmu_pod *pod, const struct space_range *window);
int pod_unmap_window(struct linkmmu_pod *pod, const struct space_range *window);
int pod_make_window_retry(struct linkmmu_pod *pod, const struct space_range *window);

/* ledger.c. Each of the first three does nothing for what has been entered already. */
int pod_enter_window(struct linkmmu_pod *pod, const struct space_range *window);
int pod_enter_import(struct linkmmu_pod *pod, uint32_t source, const struct space_range *vas,
		     uint64_t *id);
int pod_enter_buffer(struct linkmmu_pod *pod, struct pod_buffer *buffer);
/* Also from the source's table. The last import of the ledger takes its place. */
void pod_forget_import(struct linkmmu_pod *pod, struct pod_ledger *ledger, size_t index);
void pod_free_ledger(struct pod_buffer *buffer);

/* What the pod was doing when a Link MMU found violations. Zeros mean nothing. */
struct pod_occasion {
	uint32_t buffer;
	uint32_t step;
	uint32_t kinds_reported; /* a bit for each, since once is enough for one access */
};

/* violation.c: moves the violations of a Link MMU to the pod's queue. */
void pod_collect_violations(struct linkmmu_pod *pod, uint32_t gpu, struct pod_occasion *occasion);

#endif /* LIB_POD_INTERNAL_H */
