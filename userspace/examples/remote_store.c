// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A remote store, from export to revoke. Exits with 0 if nothing went wrong. */
#include <inttypes.h>

#include "example.h"

int main(void)
{
	struct linkmmu_pod *pod = open_pod();
	struct linkmmu_alloc buffer;
	struct linkmmu_route route = {
		.size = sizeof(route),
		.source = SENDER,
		.va = share_buffer(pod, &buffer),
	};
	int violations;

	check(linkmmu_pod_route(pod, &route));
	printf("VA 0x%" PRIx64 " of GPU %u is NPA 0x%" PRIx64 " of GPU %u\n", route.va,
	       route.source, route.address, route.owner);

	store_text(pod, route.va, "cold");
	store_text(pod, route.va, "warm");
	printf("the owner reads \"%s\"\n", (char *)buffer.memory);

	check(linkmmu_pod_revoke(pod, buffer.buffer, LINKMMU_REVOKE_ALL));
	if (linkmmu_pod_route(pod, &route))
		printf("revoked: %s\n", linkmmu_pod_error());

	violations = print_violations(pod);
	linkmmu_pod_destroy(pod);
	return violations ? 1 : 0;
}
