// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Buffers: their place in SPA space, and the memory behind it. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/pte.h"
#include "pod/internal.h"

/*
 * Frames are shuffled within blocks, which keeps the index of pins dense. An odd step
 * makes that a permutation, in which no two neighbours stay neighbours.
 */
#define BLOCK_FRAMES 4096
#define SHUFFLE_STEP 2531

/* Far from the first NPAs, so that no address passes for its own translation. */
#define SPA_BASE (1ULL << 43)
#define SPA_BYTES (1ULL << 56)

/* Each other page size has an area of its own above those, so that their blocks never meet. */
#define AREA_BYTES (1ULL << 51)

static unsigned int size_number(const struct pod_buffer *buffer)
{
	return __builtin_ctzll(buffer->page_size / LINKMMU_PAGE_4K);
}

static struct space_range area_of(const struct linkmmu_pod *pod, const struct pod_buffer *buffer)
{
	if (buffer->page_size == pod->page_size)
		return (struct space_range){ .start = SPA_BASE, .length = SPA_BYTES };
	return (struct space_range){ .start = SPA_BASE + SPA_BYTES +
					      size_number(buffer) * AREA_BYTES,
				     .length = AREA_BYTES };
}

uint64_t pod_buffer_spa(const struct linkmmu_pod *pod, const struct pod_buffer *buffer,
			uint64_t offset)
{
	uint64_t frame = buffer->first_frame + offset / buffer->page_size;
	uint64_t slot = (frame * SHUFFLE_STEP + buffer->owner) % BLOCK_FRAMES;

	if (!buffer->in_one_piece)
		frame += slot - frame % BLOCK_FRAMES;
	return area_of(pod, buffer).start + frame * buffer->page_size;
}

int pod_find_buffer(const struct linkmmu_pod *pod, uint32_t number, struct pod_buffer **buffer)
{
	if (!number || number > pod->buffer_count)
		return pod_fail(-ENOENT, "there is no buffer %u", number);
	*buffer = &pod->buffers[number - 1];
	return 0;
}

static uint64_t backed_bytes(const struct pod_buffer *buffer)
{
	return pod_round_up(buffer->length, LINKMMU_PAGE_4K);
}

static void forget_attachment(struct pod_buffer *buffer)
{
	struct pod_attachment *latest = buffer->attached;

	buffer->attached = latest->earlier;
	free(latest);
}

void pod_free_memory(struct pod_buffer *buffer)
{
	if (buffer->memory)
		munmap(buffer->memory, backed_bytes(buffer));
	buffer->memory = NULL;
	while (buffer->attached)
		forget_attachment(buffer);
}

/* Unpins all that was attached after @kept. */
static int detach_since(struct linkmmu_pod *pod, struct pod_buffer *buffer,
			const struct pod_attachment *kept)
{
	while (buffer->attached != kept) {
		struct linkmmu_unpin unpin = {
			.size = sizeof(unpin),
			.flags = LINKMMU_UNPIN_KEEP,
			.spa = buffer->attached->spa,
			.length = buffer->attached->length,
		};
		int error = linkmmu_unpin(pod_mmu_of(pod, buffer), &unpin);

		if (error)
			return pod_refused(error, buffer->owner, "unpin a buffer", unpin.reason);
		forget_attachment(buffer);
	}
	return 0;
}

/* Frees the first @bytes of @buffer, page by page. */
static int unpin_pages(struct linkmmu_pod *pod, struct pod_buffer *buffer, uint64_t bytes,
		       struct linkmmu_unpin unpin)
{
	unpin.size = sizeof(unpin);
	unpin.length = buffer->page_size;
	for (uint64_t at = 0; at < bytes; at += buffer->page_size) {
		int error;

		unpin.spa = pod_buffer_spa(pod, buffer, at);
		error = linkmmu_unpin(pod_mmu_of(pod, buffer), &unpin);
		if (error && unpin.reason != LINKMMU_ERR_NOT_PINNED)
			return pod_refused(error, buffer->owner, "unpin a buffer", unpin.reason);
	}
	pod_free_memory(buffer);
	return 0;
}

/* Without memory there may be 2^40 pages. The first stands for all, and the windows show the rest. */
int pod_release_memory(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	struct linkmmu_unpin unpin = { .flags = LINKMMU_UNPIN_UNBACKED,
				       .buffer = pod_number_of(pod, buffer) };

	return detach_since(pod, buffer, NULL) ?:
		       unpin_pages(pod, buffer, buffer->memory ? buffer->length : 1, unpin);
}

/* For bytes that lie in one page. */
static int pin_page(struct linkmmu_pod *pod, struct pod_buffer *buffer, uint64_t spa,
		    uint64_t length, const char *memory)
{
	struct linkmmu_pin pin = {
		.size = sizeof(pin), .spa = spa, .length = length, .address = (uintptr_t)memory
	};
	int error = linkmmu_pin(pod_mmu_of(pod, buffer), &pin);

	return error ? pod_refused(error, buffer->owner, "pin a buffer", pin.reason) : 0;
}

static int add_memory(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	uint64_t bytes = backed_bytes(buffer);
	void *memory = MAP_FAILED;

	if (bytes == (size_t)bytes)
		memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			      0);
	if (memory == MAP_FAILED)
		return pod_fail(-ENOMEM, "no memory for a buffer of %" PRIu64 " bytes", bytes);
	buffer->memory = memory;

	for (uint64_t at = 0; at < bytes; at += buffer->page_size) {
		int error = pin_page(pod, buffer, pod_buffer_spa(pod, buffer, at),
				     min(bytes - at, buffer->page_size), (char *)memory + at);

		if (error) {
			unpin_pages(pod, buffer, at,
				    (struct linkmmu_unpin){ .flags = LINKMMU_UNPIN_KEEP });
			return error;
		}
	}
	return 0;
}

static int make_room(struct linkmmu_pod *pod)
{
	uint32_t room = pod->buffer_room ? 2 * pod->buffer_room : 16;
	struct pod_buffer *buffers;

	if (pod->buffer_count < pod->buffer_room)
		return 0;
	if (!room)
		return pod_fail(-ENOSPC, "the pod has run out of buffer numbers");
	buffers = reallocarray(pod->buffers, room, sizeof(*buffers));
	if (!buffers)
		return pod_no_memory();
	pod->buffers = buffers;
	pod->buffer_room = room;
	return 0;
}

static int check_alloc(const struct linkmmu_pod *pod, const struct linkmmu_alloc *alloc)
{
	int error = pod_check_flags(alloc->flags, LINKMMU_ALLOC_NO_MEMORY, 0);

	error = error ?: pod_check_gpu(pod, alloc->owner);
	if (error)
		return error;
	if (!alloc->length)
		return pod_fail(-EINVAL, "a buffer needs at least one byte");
	if (alloc->page_size && lmmu_page_shift(alloc->page_size) < 0)
		return pod_fail(-EOPNOTSUPP, "%s", linkmmu_reason_text(LINKMMU_ERR_PAGE_SIZE));
	return 0;
}

/* Finds @buffer its first frame, and gives the one after its last in *@end. */
static int find_frames(const struct linkmmu_pod *pod, struct pod_buffer *buffer, bool has_memory,
		       uint64_t *end)
{
	uint64_t frames = (buffer->length - 1) / buffer->page_size + 1, block;

	/* Scattered frames can be anywhere in their block, so one piece shares no block. */
	buffer->in_one_piece = !has_memory && frames > LINKMMU_POD_MAX_SCATTERED;
	block = buffer->in_one_piece ? BLOCK_FRAMES : 1;
	buffer->first_frame =
		pod_round_up(pod->gpus[buffer->owner].frames_used[size_number(buffer)], block);
	*end = pod_round_up(buffer->first_frame + frames, block);
	if (*end > area_of(pod, buffer).length / buffer->page_size)
		return pod_fail(-ENOSPC, "GPU %u has no SPA space left for %" PRIu64 " bytes",
				buffer->owner, buffer->length);
	return 0;
}

static int add_buffer(struct linkmmu_pod *pod, struct linkmmu_alloc *alloc)
{
	bool has_memory = !(alloc->flags & LINKMMU_ALLOC_NO_MEMORY);
	int error = check_alloc(pod, alloc) ?: make_room(pod);
	struct pod_buffer *buffer;
	uint64_t end_frame;

	if (error)
		return error;
	buffer = &pod->buffers[pod->buffer_count];
	*buffer = (struct pod_buffer){
		.length = alloc->length,
		.page_size = alloc->page_size ?: pod->page_size,
		.shared_window = NO_WINDOW,
		.owner = alloc->owner,
		.steps_due = LINKMMU_REVOKE_RELEASE,
	};
	error = find_frames(pod, buffer, has_memory, &end_frame);
	if (!error && has_memory)
		error = add_memory(pod, buffer);
	if (error)
		return error;

	/* Frames are never reused, lest a stale TLB entry be right by luck and go unseen. */
	pod->gpus[alloc->owner].frames_used[size_number(buffer)] = end_frame;
	alloc->buffer = ++pod->buffer_count;
	alloc->memory = buffer->memory;
	return 0;
}

int linkmmu_pod_alloc(struct linkmmu_pod *pod, struct linkmmu_alloc *given)
{
	struct linkmmu_alloc alloc;
	int error = pod_copy_in(&alloc, given, length) ?: add_buffer(pod, &alloc);

	if (!error)
		pod_copy_out(given, &alloc);
	return error;
}

static int check_attach(const struct pod_buffer *buffer, const struct linkmmu_attach *attach)
{
	uint64_t bytes = backed_bytes(buffer);

	if (!(buffer->steps_due & LINKMMU_REVOKE_RELEASE))
		return pod_fail(-ENOENT, "buffer %u is released", attach->buffer);
	if (!attach->length || (attach->offset | attach->length) % LINKMMU_PAGE_4K)
		return pod_fail(-EINVAL, "the offset or the length is not a multiple of 4 KiB");
	if (attach->offset >= bytes || attach->length > bytes - attach->offset)
		return pod_fail(-EINVAL, "the memory leaves buffer %u, which has %" PRIu64 " bytes",
				attach->buffer, buffer->length);
	return pod_check_flags(attach->flags, 0, attach->reserved);
}

/* Takes off @rest what lies in its first page. */
static int attach_page(struct linkmmu_pod *pod, struct pod_buffer *buffer,
		       struct linkmmu_attach *rest)
{
	uint64_t in_page = rest->offset % buffer->page_size;
	struct pod_attachment *page = malloc(sizeof(*page));
	int error;

	if (!page)
		return pod_no_memory();
	*page = (struct pod_attachment){
		.earlier = buffer->attached,
		.spa = pod_buffer_spa(pod, buffer, rest->offset) + in_page,
		.length = min(rest->length, buffer->page_size - in_page),
	};
	error = pin_page(pod, buffer, page->spa, page->length, rest->memory);
	if (error) {
		free(page);
		return error;
	}
	buffer->attached = page;
	rest->memory = (char *)rest->memory + page->length;
	rest->offset += page->length;
	rest->length -= page->length;
	return 0;
}

int linkmmu_pod_attach(struct linkmmu_pod *pod, const struct linkmmu_attach *given)
{
	const struct pod_attachment *earlier;
	struct linkmmu_attach rest;
	struct pod_buffer *buffer;
	int error = pod_copy_in(&rest, given, length);

	error = error ?: pod_find_buffer(pod, rest.buffer, &buffer) ?: check_attach(buffer, &rest);
	if (error)
		return error;
	earlier = buffer->attached;
	while (!error && rest.length)
		error = attach_page(pod, buffer, &rest);
	if (error)
		detach_since(pod, buffer, earlier);
	return error;
}

int linkmmu_pod_detach(struct linkmmu_pod *pod, uint32_t number)
{
	struct pod_buffer *buffer;

	return pod_find_buffer(pod, number, &buffer) ?: detach_since(pod, buffer, NULL);
}
