// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/scene.h"

#include <sys/mman.h>

void scene_open(struct scene *scene)
{
	struct linkmmu_burst busy = {
		.time_ps = SCENE_CLOCK,
		.interval_ps = NS,
		.npa = SCENE_MAPPED,
		.count = 2,
		.bytes = 8,
		.station = SCENE_BUSY_STATION,
	};
	struct linkmmu_submit submit = abi_submit(&busy, 1, NULL, 0);
	struct linkmmu_audit audit = { sizeof(audit), .flags = LINKMMU_AUDIT_FINAL };
	struct linkmmu_pin pin;

	*scene = (struct scene){ .mmu = test_open(), .memory = test_pages(2 * SCENE_PINNED) };
	pin = valid_pin(0, scene->memory, SCENE_PINNED);
	assert_accepted(scene->mmu, LINKMMU_PIN, &pin);
	test_map(scene->mmu, SCENE_MAPPED, 0, PAGE_2M);
	test_touch(scene->mmu, SCENE_MAPPED);
	assert_accepted(scene->mmu, LINKMMU_SUBMIT, &submit);
	assert_int_equal(test_touch(scene->mmu, SCENE_MAPPED).outcome, LINKMMU_L1_HIT);
	scene->export = test_export(scene->mmu, SCENE_MAPPED, 1);
	scene->import_id = test_import(scene->mmu, &scene->export, 0);
	assert_int_equal(linkmmu_audit(scene->mmu, &audit), 0);
}

void scene_close(struct scene *scene)
{
	linkmmu_close(scene->mmu);
	munmap(scene->memory, 2 * SCENE_PINNED);
}

static struct linkmmu_submit valid_submit(struct scene *scene)
{
	scene->burst = valid_burst(LINKMMU_OP_WRITE, SCENE_MAPPED, scene->data,
				   sizeof(scene->data) / SCENE_REQUESTS);
	scene->burst.count = SCENE_REQUESTS;
	scene->burst.flags = 0;
	scene->burst.time_ps = SCENE_CLOCK;
	return abi_submit(&scene->burst, 1, scene->completions, SCENE_REQUESTS);
}

#define AT_THE_CLOCK(args) ((args).flags = 0, (args).time_ps = SCENE_CLOCK)

union any_args scene_args(struct scene *scene, unsigned int command)
{
	union any_args args;

	memset(&args, 0, sizeof(args));
	switch (command) {
	case LINKMMU_GET_LIMITS:
		args.header.size = sizeof(args.limits);
		break;
	case LINKMMU_GET_PLUGIN:
		args.header.size = sizeof(args.plugin);
		break;
	case LINKMMU_GET_CONFIG:
		args.header.size = sizeof(args.config);
		break;
	case LINKMMU_SET_CONFIG:
		args.config = test_config(scene->mmu);
		args.config.gpu = 7;
		break;
	case LINKMMU_GET_COUNTERS:
		args.header.size = sizeof(args.counters);
		break;
	case LINKMMU_RESET:
		args.header.size = sizeof(args.reset);
		break;
	case LINKMMU_MAP:
		args.map = valid_map(SCENE_FREE, 0, PAGE_2M);
		AT_THE_CLOCK(args.map);
		break;
	case LINKMMU_UNMAP:
		args.unmap = valid_unmap(SCENE_MAPPED, PAGE_2M);
		AT_THE_CLOCK(args.unmap);
		break;
	case LINKMMU_INVALIDATE:
		args.invalidate = valid_invalidate(SCENE_MAPPED, PAGE_2M);
		AT_THE_CLOCK(args.invalidate);
		break;
	case LINKMMU_GET_LEAF:
		args.leaf = (struct linkmmu_leaf){ .size = sizeof(args.leaf), .npa = SCENE_MAPPED };
		break;
	case LINKMMU_PIN:
		args.pin = valid_pin(SCENE_FREE, scene->memory + SCENE_PINNED, SCENE_PINNED);
		break;
	case LINKMMU_UNPIN:
		args.unpin = valid_unpin(0, SCENE_PINNED);
		break;
	case LINKMMU_SUBMIT:
		args.submit = valid_submit(scene);
		break;
	case LINKMMU_WAIT:
		args.wait = (struct linkmmu_wait){ sizeof(args.wait), .time_ps = SCENE_CLOCK };
		break;
	case LINKMMU_INJECT:
		args.inject = (struct linkmmu_inject){ sizeof(args.inject), .skip = 9, .count = 1 };
		break;
	case LINKMMU_READ_VIOLATION:
		args.header.size = sizeof(args.violation);
		break;
	case LINKMMU_SET_TENANT:
		args.header.size = sizeof(args.tenant);
		break;
	case LINKMMU_GET_EVICTIONS:
		args.header.size = sizeof(args.evictions);
		break;
	case LINKMMU_AUDIT:
		args.header.size = sizeof(args.audit);
		break;
	case LINKMMU_EXPORT:
		args.export = (struct linkmmu_export){ sizeof(args.export), .npa = SCENE_FREE,
						       .length = PAGE_2M };
		break;
	case LINKMMU_UNEXPORT:
		args.unexport = (struct linkmmu_unexport){ sizeof(args.unexport),
							   .export_id = scene->export.export_id };
		break;
	case LINKMMU_WITHDRAW:
		args.withdraw = (struct linkmmu_withdraw){ sizeof(args.withdraw),
							   .import_id = scene->import_id };
		break;
	case LINKMMU_IMPORT_HANDLE:
		args.import = valid_import(&scene->export, 0);
		break;
	default:
		fail_msg("the scene has no request for command %#x", command);
	}
	return args;
}

void assert_scene_intact(struct scene *scene)
{
	char byte = 0;
	struct linkmmu_burst read = valid_burst(LINKMMU_OP_READ, SCENE_MAPPED, &byte, 1);

	scene->memory[0] = 'x';
	assert_int_equal(test_request(scene->mmu, read).outcome, LINKMMU_L1_HIT);
	assert_int_equal(byte, 'x');
}
