// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/bursts.h"

struct page_finder page_finder_of(const struct placement *first, enum network network)
{
	struct page_finder finder = { NULL, network, placement_page_size(first, network) };

	for (const struct placement *each = first; each; each = placement_next(each))
		if (placement_page_size(each, network) != finder.page_size)
			finder.mixed = first;
	return finder;
}

uint64_t page_finder_size(const struct page_finder *finder, uint32_t gpu, uint64_t npa)
{
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = npa };

	if (!finder->mixed ||
	    linkmmu_get_leaf(placement_mmu_of(finder->mixed, gpu, finder->network), &leaf))
		return finder->page_size;
	return leaf.page_size;
}

bool burst_resumes(const struct linkmmu_burst *burst, uint64_t page_size, struct last_packet *last)
{
	uint64_t page = burst->npa | (page_size - 1);

	/* The stripes of a packet arrive together. */
	if (burst->time_ps != last->time_ps || page != last->page)
		*last = (struct last_packet){ burst->time_ps, page, page == last->page };
	return last->resumes;
}
