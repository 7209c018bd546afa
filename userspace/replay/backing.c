// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/backing.h"

#include <string.h>
#include <sys/mman.h>

#define PAGE LINKMMU_PAGE_4K
#define MAX_PAGES 16384

static int too_much(struct backing *backing)
{
	return error_bad_input(backing->session->error,
			       "requests with values reach over the limit of %u pages of 4 KiB",
			       MAX_PAGES);
}

/* The position of the first noted page that is not below @npa. */
static size_t find_page(const struct backing *backing, uint64_t npa)
{
	return array_count_before(&backing->npa_pages, &npa, compare_u64_items);
}

static int note_page(struct backing *backing, uint64_t npa)
{
	size_t count = backing->npa_pages.count, position = find_page(backing, npa);
	uint64_t *slot;

	if (position < count && backing->npa_pages.items[position] == npa)
		return 0;
	if (count == MAX_PAGES)
		return too_much(backing);
	if (!array_reserve(&backing->npa_pages, count + 1))
		return error_no_memory(backing->session->error);
	slot = &backing->npa_pages.items[position];
	memmove(slot + 1, slot, (count - position) * sizeof(*slot));
	*slot = npa;
	backing->npa_pages.count++;
	return 0;
}

int backing_note(struct backing *backing, const struct replay_row *row)
{
	for (uint64_t npa = row->npa & -PAGE; npa < requests_end(row); npa += PAGE)
		if (note_page(backing, npa))
			return -1;
	return 0;
}

/* One page over the limit, with which to learn whether an SPA has memory already. */
#define MEMORY_BYTES ((MAX_PAGES + 1) * PAGE)

static int pin_page(struct backing *backing, uint64_t spa)
{
	struct linkmmu_pin pin = {
		.size = sizeof(pin),
		.spa = spa,
		.length = PAGE,
		.address = (uintptr_t)backing->memory + backing->pinned_pages * PAGE,
	};
	int result = linkmmu_pin(backing->session->mmu, &pin);

	if (pin.reason == LINKMMU_ERR_PINNED)
		return 0;
	if (pin.reason == LINKMMU_ERR_MEMLOCK)
		return error_failed(backing->session->error,
				    "values need over %zu KiB of locked memory; raise 'ulimit -l'",
				    (size_t)(backing->pinned_pages * PAGE >> 10));
	if (result)
		return session_refused(backing->session, result, pin.reason);
	return ++backing->pinned_pages > MAX_PAGES ? too_much(backing) : 0;
}

int backing_add(struct backing *backing, const struct linkmmu_map *map)
{
	if (backing->npa_pages.count && !backing->memory) {
		void *memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		if (memory == MAP_FAILED)
			return error_no_memory(backing->session->error);
		backing->memory = memory;
	}

	for (size_t i = find_page(backing, map->npa); i < backing->npa_pages.count; i++) {
		uint64_t offset = backing->npa_pages.items[i] - map->npa;

		if (offset >= map->length)
			break;
		if (pin_page(backing, map->spa + offset))
			return -1;
	}
	return 0;
}

void backing_free(struct backing *backing)
{
	if (backing->memory)
		munmap(backing->memory, MEMORY_BYTES);
	array_free(&backing->npa_pages);
}
