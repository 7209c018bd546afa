// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "address/address.h"

#include <stdio.h>

void assert_succeeded(int result, const char *call)
{
	if (result)
		fail_msg("%s gave %d: %s", call, result, linkmmu_pod_error());
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" lacks \"%s\"", text, part);
}

/* Asked for once, and with few stations: both take long on the debug kernel. */
static struct linkmmu_config base_config(void)
{
	static struct linkmmu_config config;
	struct linkmmu *mmu;

	if (config.size)
		return config;
	mmu = test_open();
	config.size = sizeof(config);
	assert_int_equal(linkmmu_get_config(mmu, &config), 0);
	linkmmu_close(mmu);
	config.stations = 2;
	return config;
}

struct linkmmu_pod *make_pod(struct shape shape)
{
	struct linkmmu_config mmu = base_config();
	struct linkmmu_pod_config config = {
		.size = sizeof(config),
		.backend = test_backend(),
		.gpus = POD_GPUS,
		.node_gpus = NODE_GPUS,
		.layout = shape.layout,
		.stride = shape.stride,
		.mmu = &mmu,
	};
	struct linkmmu_pod *pod = NULL;

	mmu.page_size = shape.page_size ?: PAGE;
	mmu.flags = shape.mmu_flags;
	assert_done(linkmmu_pod_create(&config, &pod));
	return pod;
}

struct exported export_buffer(struct linkmmu_pod *pod, uint32_t gpu, uint64_t length,
			      uint32_t rights)
{
	struct linkmmu_alloc alloc = { .size = sizeof(alloc), .owner = gpu, .length = length };
	struct exported exported;

	assert_done(linkmmu_pod_alloc(pod, &alloc));
	exported.buffer = alloc.buffer;
	exported.memory = alloc.memory;
	assert_done(linkmmu_pod_export(pod, alloc.buffer, rights, &exported.handle));
	return exported;
}

uint64_t import_part(struct linkmmu_pod *pod, uint32_t gpu, const struct exported *exported,
		     uint64_t offset, uint64_t length)
{
	struct linkmmu_import import = {
		.size = sizeof(import),
		.source = gpu,
		.handle = exported->handle,
		.offset = offset,
		.length = length,
	};

	assert_done(linkmmu_pod_import(pod, &import));
	return import.va;
}

struct linkmmu_route route_of(struct linkmmu_pod *pod, uint32_t gpu, uint64_t va)
{
	struct linkmmu_route route = { .size = sizeof(route), .source = gpu, .va = va };

	assert_done(linkmmu_pod_route(pod, &route));
	return route;
}

struct linkmmu_access describe_access(uint32_t gpu, enum linkmmu_op op, uint64_t va, void *data,
				      uint64_t length)
{
	return (struct linkmmu_access){
		.size = sizeof(struct linkmmu_access),
		.source = gpu,
		.op = op,
		.va = va,
		.length = length,
		.data = data,
	};
}

struct linkmmu_access access_va(struct linkmmu_pod *pod, uint32_t gpu, enum linkmmu_op op,
				uint64_t va, void *data, uint64_t length)
{
	struct linkmmu_access access = describe_access(gpu, op, va, data, length);

	assert_done(linkmmu_pod_access(pod, &access));
	return access;
}

struct linkmmu_access store_byte(struct linkmmu_pod *pod, uint32_t gpu, uint64_t va, uint8_t byte)
{
	struct linkmmu_access access = access_va(pod, gpu, LINKMMU_OP_WRITE, va, &byte, 1);

	access.data = NULL;
	return access;
}

struct linkmmu_counters counters_of(struct linkmmu *mmu)
{
	struct linkmmu_counters counters = { .size = sizeof(counters) };

	assert_int_equal(linkmmu_get_counters(mmu, &counters), 0);
	return counters;
}

struct linkmmu_leaf leaf_at(struct linkmmu *mmu, uint64_t npa)
{
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = npa };

	assert_int_equal(linkmmu_get_leaf(mmu, &leaf), 0);
	return leaf;
}

void assert_violations(struct linkmmu_pod *pod, const char *names)
{
	struct linkmmu_violation violation = { .size = sizeof(violation) };
	char found[256] = "";

	while (linkmmu_pod_read_violation(pod, &violation) == 1) {
		const char *name = linkmmu_violation_name(violation.kind);
		size_t used = strlen(found);

		assert_memory_equal(violation.text, name, strlen(name));
		snprintf(found + used, sizeof(found) - used, "%s%s", used ? " " : "", name);
	}
	assert_string_equal(found, names);
}
