// SPDX-License-Identifier: GPL-2.0-only OR MIT

#include <stdio.h>

#include <linkmmu.h>

int main(void)
{
	struct linkmmu_map map = {
		.size = sizeof(map),
		.spa = LINKMMU_PAGE_1G,
		.length = LINKMMU_PAGE_2M,
		.rights = LINKMMU_RIGHT_WRITE,
		.source = LINKMMU_ANY_SOURCE,
	};
	struct linkmmu_burst burst = {
		.op = LINKMMU_OP_WRITE,
		.count = 100,
		.bytes = 256,
		.interval_ps = 20000,
	};
	struct linkmmu_completion done[100];
	struct linkmmu_submit submit = {
		.size = sizeof(submit),
		.bursts = (uintptr_t)&burst,
		.nr_bursts = 1,
		.burst_size = sizeof(burst),
		.completions = (uintptr_t)done,
		.nr_completions = 100,
		.completion_size = sizeof(*done),
	};
	struct linkmmu *mmu;

	if (linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu) && linkmmu_open(LINKMMU_BACKEND_LOCAL, &mmu))
		return 1;
	if (linkmmu_map(mmu, &map) || linkmmu_submit(mmu, &submit))
		fprintf(stderr, "%s\n", linkmmu_reason_text(map.reason ?: submit.reason));

	for (uint32_t i = 0; i < submit.completions_done; i++)
		printf("%2u x %-10s from %4llu ns on, the first done at %llu ns\n", done[i].count,
		       linkmmu_outcome_name(done[i].outcome), done[i].arrival_ps / 1000,
		       done[i].done_ps / 1000);
	linkmmu_close(mmu);
	return submit.bursts_done != 1;
}
