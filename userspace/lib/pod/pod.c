// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pod's life and its clock. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "pod/internal.h"

static int check_config(const struct linkmmu_pod_config *config)
{
	int error = pod_check_flags(config->flags, 0, 0);

	if (error)
		return error;
	if (!config->gpus || config->gpus > LINKMMU_SOURCES)
		return pod_fail(-EINVAL, "a pod has 1 to %u GPUs, not %u", LINKMMU_SOURCES,
				config->gpus);
	if (config->layout > LINKMMU_LAYOUT_PER_SOURCE)
		return pod_fail(-EOPNOTSUPP, "unknown layout %u", config->layout);
	if (config->stride && config->layout != LINKMMU_LAYOUT_PER_SOURCE)
		return pod_fail(-EINVAL, "only the per-source layout has a stride");
	if (config->stride > LINKMMU_WHOLE_SPACE / config->gpus)
		return pod_fail(-EOVERFLOW,
				"%u apertures of %" PRIu64 " bytes do not fit in %u bits",
				config->gpus, config->stride, LINKMMU_ADDRESS_BITS);
	return 0;
}

static int configure_mmu(struct linkmmu_pod *pod, uint32_t gpu, const struct linkmmu_config *given)
{
	struct linkmmu *mmu = pod->gpus[gpu].mmu;
	struct linkmmu_config config = given ? *given : (struct linkmmu_config){};
	int error;

	config.size = sizeof(config);
	error = given ? 0 : linkmmu_get_config(mmu, &config);
	config.gpu = gpu;
	error = error ?: linkmmu_set_config(mmu, &config);
	if (error)
		return pod_refused(error, gpu, "take its configuration", config.reason);
	pod->page_size = config.page_size;
	return 0;
}

int pod_flushes_on_map(const struct linkmmu_pod *pod, uint32_t gpu, bool *flushes)
{
	struct linkmmu_config config = { .size = sizeof(config) };
	int error = linkmmu_get_config(pod->gpus[gpu].mmu, &config);

	*flushes = config.flags & LINKMMU_CONFIG_FLUSH_ON_MAP;
	return error ? pod_refused(error, gpu, "give its configuration", config.reason) : 0;
}

static int open_gpu(struct linkmmu_pod *pod, uint32_t number,
		    const struct linkmmu_pod_config *config)
{
	struct pod_gpu *gpu = &pod->gpus[number];
	int error = linkmmu_open(config->backend, &gpu->mmu);

	if (error)
		return pod_fail(error, "cannot open %s for GPU %u: %s",
				config->backend == LINKMMU_BACKEND_KERNEL ? LINKMMU_DEVICE :
									    "a Link MMU",
				number, linkmmu_open_error_text(error));
	error = configure_mmu(pod, number, config->mmu);
	if (error)
		return error;
	gpu->table = source_table_create();
	return gpu->table ? 0 : pod_no_memory();
}

static int init_pod(struct linkmmu_pod *pod, const struct linkmmu_pod_config *config)
{
	pod->gpu_count = config->gpus;
	pod->node_gpus = config->node_gpus ?: 1;
	pod->layout = config->layout;
	pod->stride = config->stride;

	get_random_bytes(&pod->handle_key, sizeof(pod->handle_key));
	pod->violations.ring = malloc(MAX_VIOLATIONS * sizeof(*pod->violations.ring));
	if (!pod->violations.ring)
		return pod_no_memory();
	for (uint32_t gpu = 0; gpu < pod->gpu_count; gpu++) {
		int error = open_gpu(pod, gpu, config);

		if (error)
			return error;
	}
	if (pod->stride % pod->page_size)
		return pod_fail(-EINVAL,
				"the stride, %" PRIu64
				", is not a multiple of the page size, %" PRIu64,
				pod->stride, pod->page_size);
	return 0;
}

int linkmmu_pod_create(const struct linkmmu_pod_config *given, struct linkmmu_pod **result)
{
	struct linkmmu_pod_config config;
	struct linkmmu_config mmu;
	struct linkmmu_pod *pod;
	int error = pod_copy_in(&config, given, stride) ?: check_config(&config);

	if (!error && config.mmu) {
		error = pod_copy_in(&mmu, config.mmu, prefetcher);
		config.mmu = &mmu;
	}
	if (error)
		return error;
	pod = calloc(1, sizeof(*pod) + config.gpus * sizeof(*pod->gpus));
	if (!pod)
		return pod_no_memory();
	error = init_pod(pod, &config);
	if (error)
		linkmmu_pod_destroy(pod);
	else
		*result = pod;
	return error;
}

void linkmmu_pod_destroy(struct linkmmu_pod *pod)
{
	if (!pod)
		return;
	/* The Link MMUs go first, and with them the pins on the buffers' memory. */
	for (uint32_t i = 0; i < pod->gpu_count; i++) {
		linkmmu_close(pod->gpus[i].mmu);
		source_table_destroy(pod->gpus[i].table);
		space_free(&pod->gpus[i].imports);
		space_free(&pod->gpus[i].windows);
	}
	for (uint32_t i = 0; i < pod->buffer_count; i++) {
		pod_free_memory(&pod->buffers[i]);
		pod_free_ledger(&pod->buffers[i]);
	}
	free(pod->buffers);
	free(pod->violations.ring);
	free(pod);
}

struct linkmmu *linkmmu_pod_mmu(const struct linkmmu_pod *pod, uint32_t gpu)
{
	return pod_check_gpu(pod, gpu) ? NULL : pod->gpus[gpu].mmu;
}

uint64_t linkmmu_pod_time(const struct linkmmu_pod *pod)
{
	return pod->time_ps;
}

int linkmmu_pod_wait(struct linkmmu_pod *pod, uint64_t until_ps)
{
	if (until_ps > LINKMMU_TIME_MAX)
		return pod_fail(-EOVERFLOW, "%s", linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE));
	if (until_ps > pod->time_ps)
		pod->time_ps = until_ps;
	return 0;
}
