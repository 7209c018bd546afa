// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The model's memory, and what requests do to it. */
#include <string.h>

#include "model/model.h"

static const struct backing *first_pin_in(const struct model *model, struct range spa)
{
	for (size_t i = 0; i < model->pins.count; i++)
		if (range_overlaps(model->pins.items[i].spa, spa))
			return &model->pins.items[i];
	return NULL;
}

enum linkmmu_reason model_pin(struct model *model, struct range spa, uint8_t *memory)
{
	struct backing backing = { spa, memory };

	if (first_pin_in(model, spa))
		return LINKMMU_ERR_PINNED;
	list_add(&model->pins, backing);
	model->counters.pinned_bytes += spa.size;
	return LINKMMU_OK;
}

enum linkmmu_reason model_unpin(struct model *model, struct linkmmu_unpin *unpin)
{
	struct range range = { unpin->spa, unpin->length };

	if (!first_pin_in(model, range))
		return LINKMMU_ERR_NOT_PINNED;
	for (size_t i = 0; i < model->pins.count; i++) {
		struct range pinned = model->pins.items[i].spa;

		if (range_overlaps(range, pinned) && !range_covers(range, pinned))
			return LINKMMU_ERR_SPLITS_PIN;
	}
	unpin->unpinned_bytes = 0;
	for (size_t i = model->pins.count; i--;) {
		if (range_covers(range, model->pins.items[i].spa)) {
			unpin->unpinned_bytes += model->pins.items[i].spa.size;
			list_drop(&model->pins, i);
		}
	}
	model->counters.pinned_bytes -= unpin->unpinned_bytes;
	return LINKMMU_OK;
}

static void apply_atomic(const struct linkmmu_burst *burst, struct linkmmu_atomic *atomic,
			 void *memory)
{
	bool wide = burst->bytes == 8;
	uint64_t old = wide ? *(uint64_t *)memory : *(uint32_t *)memory;
	uint64_t compare = wide ? atomic->compare : (uint32_t)atomic->compare;
	uint64_t value = atomic->operand;

	if (burst->op == LINKMMU_OP_FETCH_ADD)
		value += old;
	if (burst->op == LINKMMU_OP_COMPARE_SWAP && old != compare)
		value = old;
	if (wide)
		*(uint64_t *)memory = value;
	else
		*(uint32_t *)memory = value;
	atomic->result = old;
}

bool model_access(struct model *model, const struct linkmmu_burst *burst, uint32_t index,
		  uint64_t spa)
{
	const struct backing *pin = first_pin_in(model, (struct range){ spa, 1 });
	void *data = (void *)(uintptr_t)burst->data;
	uint8_t *memory;

	if (!pin)
		return false;
	memory = pin->memory + (spa - pin->spa.start);
	if (burst->op == LINKMMU_OP_READ)
		memcpy((uint8_t *)data + (size_t)index * burst->bytes, memory, burst->bytes);
	else if (burst->op == LINKMMU_OP_WRITE)
		memcpy(memory, (uint8_t *)data + (size_t)index * burst->bytes, burst->bytes);
	else
		apply_atomic(burst, (struct linkmmu_atomic *)data + index, memory);
	return true;
}
