// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tells the owner's Link MMU of a buffer's windows and imports; see struct pod_ledger. */
#include <stdlib.h>

#include "pod/internal.h"

static bool stands_for(const struct linkmmu_export *export, const struct space_range *window)
{
	if (!window->length)
		return !export->length;
	return window->start - export->npa < export->length;
}

/* A @window without a length is the physical export. */
static int enter_export(struct linkmmu_pod *pod, const struct space_range *window,
			const struct linkmmu_export **entered)
{
	struct pod_buffer *buffer = &pod->buffers[window->buffer - 1];
	struct pod_ledger *ledger = buffer->ledger ?: calloc(1, sizeof(*ledger));
	struct linkmmu_export *export;
	int error;

	if (!ledger)
		return pod_no_memory();
	buffer->ledger = ledger;
	for (size_t i = 0; i < ledger->export_count; i++) {
		*entered = &ledger->exports[i];
		if (stands_for(*entered, window))
			return 0;
	}

	export = reallocarray(ledger->exports, ledger->export_count + 1, sizeof(*export));
	if (!export)
		return pod_no_memory();
	ledger->exports = export;
	export += ledger->export_count;
	*export = (struct linkmmu_export){
		.size = sizeof(*export),
		.flags = window->length ? 0 : LINKMMU_EXPORT_PHYSICAL,
		.npa = window->start,
		.length = window->length,
		.buffer = window->buffer,
	};
	*entered = export;
	error = linkmmu_export(pod_mmu_of(pod, buffer), export);
	if (error)
		return pod_refused(error, buffer->owner, "export a buffer", export->reason);
	ledger->export_count++;
	return 0;
}

int pod_enter_window(struct linkmmu_pod *pod, const struct space_range *window)
{
	const struct linkmmu_export *export;

	return enter_export(pod, window, &export);
}

static struct space_range window_of(const struct linkmmu_pod *pod, uint32_t source,
				    const struct space_range *vas)
{
	struct source_entry entry;

	source_table_lookup(pod->gpus[source].table, vas->start, &entry);
	if (pod_same_node(pod, source, entry.owner))
		return (struct space_range){ .buffer = vas->buffer };
	return *space_find(&pod->gpus[entry.owner].windows, entry.address);
}

static int add_import(struct linkmmu_pod *pod, struct pod_buffer *buffer, struct pod_import import)
{
	struct linkmmu_import_handle args = { .size = sizeof(args), .source = import.source };
	struct space_range window = window_of(pod, import.source, &import.vas);
	const struct linkmmu_export *export;
	int error = enter_export(pod, &window, &export);
	struct pod_ledger *ledger = buffer->ledger;
	struct pod_import *imports;

	if (error)
		return error;
	imports = reallocarray(ledger->imports, ledger->import_count + 1, sizeof(*imports));
	if (!imports)
		return pod_no_memory();
	ledger->imports = imports;

	memcpy(args.handle, export->handle, sizeof(args.handle));
	error = linkmmu_import_handle(pod_mmu_of(pod, buffer), &args);
	if (error)
		return pod_refused(error, buffer->owner, "import a buffer", args.reason);
	import.id = args.import_id;
	imports[ledger->import_count++] = import;
	return 0;
}

int pod_enter_import(struct linkmmu_pod *pod, uint32_t source, const struct space_range *vas,
		     uint64_t *id)
{
	struct pod_buffer *buffer = &pod->buffers[vas->buffer - 1];
	int error;

	for (size_t i = 0; buffer->ledger && i < buffer->ledger->import_count; i++) {
		const struct pod_import *import = &buffer->ledger->imports[i];

		*id = import->id;
		if (import->source == source && import->vas.start == vas->start)
			return 0;
	}
	error = add_import(pod, buffer, (struct pod_import){ .vas = *vas, .source = source });
	if (!error)
		*id = buffer->ledger->imports[buffer->ledger->import_count - 1].id;
	return error;
}

int pod_enter_buffer(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	const struct space *windows = &pod->gpus[buffer->owner].windows;
	uint32_t number = pod_number_of(pod, buffer);
	int error = pod_enter_window(pod, &(struct space_range){ .buffer = number });
	uint64_t id;

	for (size_t i = 0; !error && i < windows->count; i++)
		if (windows->ranges[i].buffer == number)
			error = pod_enter_window(pod, &windows->ranges[i]);
	for (uint32_t gpu = 0; gpu < pod->gpu_count; gpu++) {
		const struct space *imports = &pod->gpus[gpu].imports;

		for (size_t i = 0; !error && i < imports->count; i++)
			if (imports->ranges[i].buffer == number)
				error = pod_enter_import(pod, gpu, &imports->ranges[i], &id);
	}
	return error;
}

static void unmap_vas(struct pod_gpu *gpu, struct space_range vas)
{
	source_table_unmap(gpu->table, vas.start, vas.length);
	space_give_back(&gpu->imports, vas.start);
}

void pod_forget_import(struct linkmmu_pod *pod, struct pod_ledger *ledger, size_t index)
{
	struct pod_import *import = &ledger->imports[index];

	unmap_vas(&pod->gpus[import->source], import->vas);
	*import = ledger->imports[--ledger->import_count];
}

void pod_free_ledger(struct pod_buffer *buffer)
{
	if (!buffer->ledger)
		return;
	free(buffer->ledger->exports);
	free(buffer->ledger->imports);
	free(buffer->ledger);
	buffer->ledger = NULL;
}

int linkmmu_pod_reset_gpu(struct linkmmu_pod *pod, uint32_t source)
{
	struct linkmmu_inject reset = { sizeof(reset), .kind = LINKMMU_INJECT_RESET_PEER,
					.value = source };
	int error = pod_check_gpu(pod, source);
	struct pod_gpu *gpu;

	if (error)
		return error;
	for (uint32_t owner = 0; owner < pod->gpu_count; owner++) {
		error = linkmmu_inject(pod->gpus[owner].mmu, &reset);
		if (error)
			return pod_refused(error, owner, "reset a peer", reset.reason);
	}
	for (uint32_t i = 0; i < pod->buffer_count; i++) {
		struct pod_ledger *ledger = pod->buffers[i].ledger;

		for (size_t index = ledger ? ledger->import_count : 0; index--;)
			if (ledger->imports[index].source == source)
				pod_forget_import(pod, ledger, index);
	}
	for (gpu = &pod->gpus[source]; gpu->imports.count;)
		unmap_vas(gpu, gpu->imports.ranges[gpu->imports.count - 1]);
	return 0;
}
