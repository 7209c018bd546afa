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

/* A revoke's own list of the windows, since a careless one needs them after their reuse. */
struct pod_revoke {
	uint64_t invalidated_ps;
	size_t count;
	struct space_range windows[];
};

/* Outlives its revoke, to answer for importers that were never withdrawn. */
struct pod_buffer {
	uint64_t length;
	uint64_t page_size;
	uint64_t first_frame; /* among those of its page size */
	uint64_t shared_window;
	void *memory;
	struct pod_revoke *revoke; /* while one is under way */
	uint16_t owner;
	uint8_t rights; /* 0 until it is exported */
	uint8_t steps_due; /* what a revoke has yet to do */
	uint8_t steps_reported;
	bool in_one_piece; /* its frames are not scattered */
	bool revoked; /* at least in part */
	bool unreachable; /* unmapped or released */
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

static inline uint64_t pod_round_up(uint64_t bytes, uint64_t power_of_two)
{
	return (bytes + power_of_two - 1) & ~(power_of_two - 1);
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

/* violation.c: completes the record from its kind and its buffer, and queues it. */
void pod_record_violation(struct linkmmu_pod *pod, struct linkmmu_violation *violation);

#endif /* LIB_POD_INTERNAL_H */
