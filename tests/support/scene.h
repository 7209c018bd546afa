/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A Link MMU in use, with a valid request for each command, for tests to break or to disturb. */
#ifndef TESTS_SUPPORT_SCENE_H
#define TESTS_SUPPORT_SCENE_H

#include "support/calls.h"

/* One page of 2 MiB, mapped to SPA 0 and held in station 0's L1. */
#define SCENE_MAPPED PAGE_1G
/* Nothing is mapped or pinned in the 1 GiB from here. */
#define SCENE_FREE (4 * PAGE_1G)
/* The bytes pinned at SPA 0, by one pin. */
#define SCENE_PINNED (2 * PAGE_4K)
#define SCENE_CLOCK (5000 * NS)
/* Its last arrival is later than the clock. */
#define SCENE_BUSY_STATION 1
#define SCENE_REQUESTS 2

union any_args {
	struct abi_header header;
	struct linkmmu_limits limits;
	struct linkmmu_plugin plugin;
	struct linkmmu_config config;
	struct linkmmu_counters counters;
	struct linkmmu_reset reset;
	struct linkmmu_map map;
	struct linkmmu_unmap unmap;
	struct linkmmu_invalidate invalidate;
	struct linkmmu_leaf leaf;
	struct linkmmu_pin pin;
	struct linkmmu_unpin unpin;
	struct linkmmu_submit submit;
	struct linkmmu_wait wait;
	struct linkmmu_inject inject;
	struct linkmmu_violation_record violation;
	struct linkmmu_audit audit;
	struct linkmmu_export export;
	struct linkmmu_unexport unexport;
	struct linkmmu_withdraw withdraw;
	struct linkmmu_import_handle import;
	struct linkmmu_tenant tenant;
	struct linkmmu_evictions evictions;
};

struct scene {
	struct linkmmu *mmu;
	/* SCENE_PINNED bytes that are pinned, and as many that are not. */
	char *memory;
	/* Of the mapped page. It has an import, and has been found unrevoked once. */
	struct linkmmu_export export;
	uint64_t import_id;
	/* What the valid LINKMMU_SUBMIT points to. */
	struct linkmmu_burst burst;
	struct linkmmu_completion completions[SCENE_REQUESTS];
	char data[SCENE_REQUESTS * 256];
};

/* Commands are numbered from 0 to this, less one. */
#define SCENE_COMMANDS (_IOC_NR(LINKMMU_GET_EVICTIONS) + 1)
#define SCENE_COMMAND(number) _IO(LINKMMU_IOCTL_TYPE, number)

void scene_open(struct scene *scene);
void scene_close(struct scene *scene);

/*
 * Valid for as long as the scene is as it was opened. Times are given, not NOW. From the last
 * command to the first, one scene accepts them all; a new one is dear in the debug guest.
 */
union any_args scene_args(struct scene *scene, unsigned int command);

/* Fails the test unless the mapping, the pin and the L1 entry still serve a request. */
void assert_scene_intact(struct scene *scene);

#endif /* TESTS_SUPPORT_SCENE_H */
