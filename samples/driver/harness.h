/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Userspace's side of the sample: it asks the driver for buffers, and plays the remote GPUs. */
#ifndef SAMPLE_HARNESS_H
#define SAMPLE_HARNESS_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/linkmmu.h>

#include "linkmmu_sample.h"

struct harness {
	int mmu; /* /dev/linkmmu */
	int driver; /* /dev/linkmmu_sample, bound to it */
};

struct shared_buffer {
	struct sample_export export;
	struct sample_import import;
};

/* What a revoke has done to the buffers that came after it. */
struct aftermath {
	bool corrupted; /* one holds the old importer's byte */
	bool unmappable; /* one could not be imported */
	bool memory_lost;
	bool npa_lost;
	uint64_t stores; /* that the old importer tried */
};

/* These end the program if the devices fail them. */
struct harness harness_open(void);
struct linkmmu_counters harness_counters(struct harness harness);
char harness_first_byte(struct harness harness, const struct shared_buffer *buffer);
void harness_revoke(struct harness harness, const struct shared_buffer *buffer);

/* Exports a buffer and imports it. Returns 0 or the import's negative errno. */
int harness_share(struct harness harness, uint32_t source, struct shared_buffer *buffer);

/* Returns the status, or a negative errno once the importer no longer has the buffer. */
int harness_store(struct harness harness, const struct shared_buffer *buffer, char byte);

/* Revokes a buffer while its importer keeps storing, and allocates others meanwhile. */
struct aftermath harness_revoke_under_fire(struct harness harness);

#endif /* SAMPLE_HARNESS_H */
