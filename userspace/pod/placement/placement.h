/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A schedule's buffers in a pod: each GPU's Link MMU is opened, each buffer is
 * allocated and exported, and each sender imports what it writes to.
 *
 * After placement_create(), threads may call the functions below at once, as long
 * as no two of them write the same bytes.
 */
#ifndef POD_PLACEMENT_PLACEMENT_H
#define POD_PLACEMENT_PLACEMENT_H

#include "pod/schedule/schedule.h"
#include "pod/settings/settings.h"

struct placement;

/* Where a transfer's bytes go, as the sender's page table has it. */
struct target {
	/*
	 * Of the first byte; the others follow. An NPA if the transfer is translated.
	 * Inside a node it is the sender's virtual address, since SPAs are scattered.
	 */
	uint64_t address;
	bool translated;
};

/*
 * Leaves every Link MMU cold, with its clock and counters at zero. With
 * @with_data, memory is behind every byte of every buffer but a sparse one, and
 * pinned in those that other GPUs store to. A run that the machine has no room for
 * is refused.
 * @schedule and @settings must outlive the placement.
 */
struct placement *placement_create(const struct schedule *schedule, const struct settings *settings,
				   enum linkmmu_backend backend, bool with_data,
				   struct error *error);
void placement_destroy(struct placement *placement);

/*
 * Makes @schedule the one whose transfers placement_target() knows, as the placed one is at
 * first. Each must lie inside a transfer of that, between the same GPUs.
 */
int placement_select(struct placement *placement, const struct schedule *schedule,
		     struct error *error);
bool placement_is_of(const struct placement *placement, const struct schedule *schedule);

uint32_t placement_gpus(const struct placement *placement);
struct linkmmu *placement_mmu(const struct placement *placement, uint32_t gpu);
struct target placement_target(const struct placement *placement, uint32_t transfer);

/* The SPA behind an address of an untranslated target; good up to the end of its page. */
uint64_t placement_spa(const struct placement *placement, uint32_t sender, uint64_t address);

/* The rest is a GPU's access to its own memory, and only for a placement with data. */
uint64_t placement_buffer_bytes(const struct placement *placement, uint32_t gpu,
				enum buffer buffer);

/* The memory at @at, or NULL in a sparse buffer's gap. Lowers *@bytes to the next break. */
uint8_t *placement_memory(const struct placement *placement, struct location at, uint64_t *bytes);

void placement_read(const struct placement *placement, struct location from, void *to,
		    uint64_t bytes);
void placement_write(const struct placement *placement, struct location to, const void *from,
		     uint64_t bytes);

#endif /* POD_PLACEMENT_PLACEMENT_H */
