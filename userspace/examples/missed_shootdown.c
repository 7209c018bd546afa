// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A driver forgets to invalidate, and a store is lost. Exits with 0 if that was caught. */
#include "example.h"

int main(void)
{
	struct linkmmu_pod *pod = open_pod();
	struct linkmmu_alloc first, second;
	int violations;

	/* This leaves the first buffer's translation in the TLBs. */
	store_text(pod, share_buffer(pod, &first), "first");

	check(linkmmu_pod_revoke(pod, first.buffer, LINKMMU_REVOKE_WITHDRAW));
	check(linkmmu_pod_revoke(pod, first.buffer, LINKMMU_REVOKE_UNMAP));
	/* The bug: LINKMMU_REVOKE_INVALIDATE belongs here. */
	check(linkmmu_pod_revoke(pod, first.buffer, LINKMMU_REVOKE_WAIT));
	check(linkmmu_pod_revoke(pod, first.buffer, LINKMMU_REVOKE_RELEASE));
	check(linkmmu_pod_revoke(pod, first.buffer, LINKMMU_REVOKE_REUSE));

	/* The second buffer gets the same NPA, which the TLBs still send to the first. */
	store_text(pod, share_buffer(pod, &second), "second");
	printf("the owner reads \"%s\"\n", (char *)second.memory);

	violations = print_violations(pod);
	linkmmu_pod_destroy(pod);
	return violations ? 0 : 1;
}
