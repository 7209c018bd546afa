// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/needs.h"

#include <inttypes.h>
#include <unistd.h>

#include "util/host.h"
#include "util/macros.h"
#include "util/units.h"

#define TABLE_BYTES 4096
#define TABLE_ENTRIES 512
#define ENTRY_BYTES (TABLE_BYTES / TABLE_ENTRIES)

/* A sparse map has tables only at its ends, and shares those with its neighbours. */
#define SPARSE_MAP_BYTES (4 * TABLE_BYTES)

/* What one source uses of a GPU's NPA space. */
struct aperture {
	uint64_t bytes;
	uint64_t table_bytes;
};

/* What an entry of the lowest table in use spans. A larger page takes several. */
static uint64_t leaf_size(const struct settings *settings)
{
	uint64_t size = LINKMMU_PAGE_4K;

	while (size * TABLE_ENTRIES <= settings->mmu.page_size)
		size *= TABLE_ENTRIES;
	return size;
}

/* The tables that an aperture shares with no other. */
static uint64_t aperture_table_bytes(const struct settings *settings)
{
	uint64_t bytes = 0;

	for (uint64_t leaves = settings->layout_stride / leaf_size(settings);
	     leaves >= TABLE_ENTRIES; leaves /= TABLE_ENTRIES)
		bytes += TABLE_BYTES;
	return bytes;
}

/* For mapping @length bytes of a @part of the loaded buffer. */
static uint64_t table_bytes_of(const struct plan *plan, const struct plan_part *part,
			       uint64_t length)
{
	uint64_t page_size = plan->settings->mmu.page_size;
	uint64_t leaves = div_round_up(length, page_size) * (page_size / leaf_size(plan->settings));

	if ((plan->with_data && !plan_is_sparse(plan)) ||
	    part->end - part->offset <= LINKMMU_POD_MAX_SCATTERED * page_size)
		return leaves * ENTRY_BYTES;
	return min_u64(leaves * ENTRY_BYTES, SPARSE_MAP_BYTES);
}

/* The frames of the loaded buffer that its peers use: all, or those beyond its NIC. */
static uint64_t bytes_in_use(const struct plan *plan, bool by_nic)
{
	uint64_t bytes = 0, counted = 0;

	array_for_each(store, &plan->stores) {
		uint64_t end = div_round_up(store->end, LINKMMU_PAGE_4K) * LINKMMU_PAGE_4K;

		if (by_nic && network_between(plan->settings, store->source,
					      plan->loaded / BUFFER_COUNT) == NETWORK_SCALE_UP)
			continue;
		if (store == plan->stores.items || store->source != store[-1].source)
			counted = 0;
		bytes += end - min_u64(end, max_u64(counted, store->offset & -LINKMMU_PAGE_4K));
		counted = max_u64(counted, end);
	}
	return bytes;
}

/* What RLIMIT_MEMLOCK counts for pins of up to @pin_size: each takes whole pages of the host. */
static uint64_t locked_bytes(uint64_t bytes, uint64_t pin_size)
{
	uint64_t host_page = getpagesize();

	return div_round_up(bytes, min_u64(pin_size, host_page)) * host_page;
}

/* For the loaded buffer. */
static void add_data(const struct plan *plan, size_t index, struct plan_needs *needs)
{
	uint64_t page_size = plan->settings->mmu.page_size;

	if (plan_is_sparse(plan)) {
		uint64_t bytes = plan->graph->sparse_bytes ?: bytes_in_use(plan, false);
		uint64_t pin_size = plan->graph->sparse_bytes ? LINKMMU_PAGE_4K : page_size;

		needs->pinned_bytes += plan->stores.count ? locked_bytes(bytes, pin_size) : 0;
		needs->data_bytes += plan->stores.count ? bytes : 0;
		return;
	}
	needs->pinned_bytes +=
		locked_bytes(min_u64(bytes_in_use(plan, true), plan->buffers[index].bytes),
			     mmu_of_network(plan->settings, NETWORK_SCALE_OUT)->page_size);
	needs->data_bytes += plan->buffers[index].bytes;
	for (size_t i = 0; i < plan->parts.count; i++) {
		uint64_t bytes = plan->parts.items[i].end - plan->parts.items[i].offset;

		needs->pinned_bytes += locked_bytes(bytes, page_size);
		needs->data_bytes += locked_bytes(bytes, UINT64_MAX) - bytes;
	}
}

/* Adds the loaded buffer's tables, but those of the per-source layout to @apertures. */
static void add_buffer(const struct plan *plan, uint32_t gpu, struct aperture *apertures,
		       struct plan_needs *needs)
{
	struct plan_import import = {};
	bool translated = false;

	while (plan_next_import(plan, &import)) {
		uint64_t table_bytes = table_bytes_of(plan, import.part, import.length);

		needs->imports++;
		needs->source_table_bytes += table_bytes;
		if (import.network == NETWORK_SCALE_OUT) {
			needs->table_bytes += table_bytes;
		} else if (crosses_nodes(plan->settings, import.source, gpu)) {
			apertures[import.source].bytes += import.length;
			apertures[import.source].table_bytes += table_bytes;
			translated = true;
		}
	}
	if (!translated || plan->settings->layout == LAYOUT_PER_SOURCE)
		return;
	array_for_each(part, &plan->parts)
		needs->table_bytes += table_bytes_of(plan, part, part->end - part->offset);
}

static int add_apertures(const struct plan *plan, uint32_t gpu, const struct aperture *apertures,
			 struct plan_needs *needs, struct error *error)
{
	const struct settings *settings = plan->settings;
	uint64_t own_tables = aperture_table_bytes(settings);

	for (uint32_t source = 0; source < plan->graph->gpus; source++) {
		if (settings->layout_stride != LAYOUT_STRIDE_PACKED &&
		    apertures[source].bytes > settings->layout_stride)
			return error_bad_input(
				error,
				"layout.stride is %s, but GPU %u stores to %s of pages on GPU %u",
				format_size(settings->layout_stride).text, source,
				format_size(apertures[source].bytes).text, gpu);
		if (apertures[source].bytes)
			needs->table_bytes += max_u64(apertures[source].table_bytes, own_tables);
	}
	return 0;
}

static int add_gpu(struct plan *plan, uint32_t gpu, struct plan_needs *needs, struct error *error)
{
	struct aperture apertures[POD_MAX_GPUS] = {};

	for (size_t i = buffer_index(gpu, 0); i < buffer_index(gpu + 1, 0); i++) {
		plan_load(plan, i);
		add_data(plan, i, needs);
		add_buffer(plan, gpu, apertures, needs);
	}
	if (plan->settings->layout == LAYOUT_PER_SOURCE)
		return add_apertures(plan, gpu, apertures, needs, error);
	return 0;
}

int plan_count_needs(struct plan *plan, struct plan_needs *needs, struct error *error)
{
	*needs = (struct plan_needs){};
	for (uint32_t gpu = 0; gpu < plan->graph->gpus; gpu++)
		if (add_gpu(plan, gpu, needs, error))
			return -1;
	return 0;
}

int plan_claim_memory(const struct plan_needs *needs, bool with_data, struct memory_need all,
		      struct error *error)
{
	uint64_t table_bytes = needs->table_bytes + needs->source_table_bytes;
	struct error lack;

	if (!host_claim_memory(all, &lack))
		return 0;
	if (with_data && needs->data_bytes > all.resident / 2)
		return error_failed(
			error,
			"--verify %s; use a smaller --size or fewer GPUs, or leave --verify out",
			lack.message);
	if (table_bytes > all.resident / 2)
		return error_failed(
			error,
			"the run %s; the page tables need %s of that, so use larger pages, a smaller --size or layout.stride, or fewer GPUs",
			lack.message, format_rough_size(table_bytes).text);
	return error_failed(error, "the run %s; use fewer GPUs", lack.message);
}

static int check_lock_limit(uint64_t pinned_bytes, struct error *error)
{
	uint64_t limit = host_lockable_bytes();

	if (pinned_bytes <= limit)
		return 0;
	return error_failed(
		error,
		"--verify must pin %s, but RLIMIT_MEMLOCK allows %s; raise it (ulimit -l %" PRIu64
		", or memlock in /etc/security/limits.conf), or use a smaller --size or --backend local",
		format_rough_size(pinned_bytes).text, format_rough_size(limit).text,
		pinned_bytes / 1024);
}

int lock_limit_is_shared(uint64_t pinned_bytes, struct error *error)
{
	return error_failed(
		error,
		"--verify must pin %s, but this user's other pins leave less of the %s that RLIMIT_MEMLOCK allows; wait for them to end, raise it (ulimit -l), or use a smaller --size or --backend local",
		format_rough_size(pinned_bytes).text,
		format_rough_size(host_lockable_bytes()).text);
}

int plan_check(struct plan *plan, enum linkmmu_backend backend, struct error *error)
{
	struct plan_needs needs;

	if (plan_count_needs(plan, &needs, error))
		return -1;
	plan->pinned_bytes = needs.pinned_bytes;
	if (plan->with_data && backend == LINKMMU_BACKEND_KERNEL)
		return check_lock_limit(needs.pinned_bytes, error);
	return 0;
}
