// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Where the transfers of the selected schedule go. */
#include "pod/placement/state.h"

bool placement_is_of(const struct placement *placement, const struct schedule *schedule)
{
	return placement->schedule == schedule;
}

int placement_select(struct placement *placement, const struct schedule *schedule,
		     struct error *error)
{
	placement->selected = schedule;
	if (placement_is_of(placement, schedule))
		return 0;
	if (!placement->index.schedule &&
	    transfer_index_init(&placement->index, placement->schedule, error))
		return -1;
	if (!array_reserve(&placement->selected_addresses, schedule->ops.count))
		return error_no_memory(error);

	for (size_t i = 0; i < schedule->ops.count; i++) {
		const struct op *op = &schedule->ops.items[i];
		uint32_t range;

		if (!op_is_remote(op))
			continue;
		if (transfer_index_find(&placement->index, op, &range, error))
			return -1;
		placement->selected_addresses.items[i] =
			placement->addresses[range] + op->to.offset -
			placement->schedule->ops.items[range].to.offset;
	}
	return 0;
}

/* Cannot fail: a placement withdraws no import. */
static struct linkmmu_route route_of(const struct placement *placement, uint32_t sender,
				     uint64_t va)
{
	struct linkmmu_route route = { .size = sizeof(route), .source = sender, .va = va };

	linkmmu_pod_route(placement->pod, &route);
	return route;
}

struct target placement_target(const struct placement *placement, uint32_t transfer)
{
	const uint64_t *addresses = placement_is_of(placement, placement->selected) ?
					    placement->addresses :
					    placement->selected_addresses.items;
	uint32_t sender = placement->selected->ops.items[transfer].from.gpu;
	struct linkmmu_route route = route_of(placement, sender, addresses[transfer]);

	if (route.flags & LINKMMU_ROUTE_PHYSICAL)
		return (struct target){ .address = route.va };
	return (struct target){ .address = route.address, .translated = true };
}

uint64_t placement_spa(const struct placement *placement, uint32_t sender, uint64_t address)
{
	return route_of(placement, sender, address).address;
}
