// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <time.h>

#include "races/races.h"

#define ADDS 1000
#define PATIENCE_SECONDS 60

static _Atomic uint64_t word, added;

/* One instruction, so that neither an interrupt nor a CPU that takes its turn can split it. */
static bool add_without_lock(struct worker *worker)
{
	for (int i = 0; i < ADDS; i++)
		asm volatile("incq %0" : "+m"(word));
	added += ADDS;
	return true;
}

static bool an_addition_was_lost(void)
{
	uint64_t least = added;

	return word < least;
}

void two_cpus_run_at_once(void **state)
{
	static const struct actor adders[] = {
		{ "add", add_without_lock, 1, 0 },
		{ "add", add_without_lock, 1, 0 },
		{},
	};
	time_t deadline = time(NULL) + PATIENCE_SECONDS;
	struct crew crew;

	crew_start(&crew, adders, NULL, 0);
	while (!an_addition_was_lost() && time(NULL) < deadline)
		usleep(10000);
	crew_stop(&crew);
	if (!an_addition_was_lost())
		fail_msg("the CPUs take turns; use scripts/vm --kernel debug --parallel");
}
