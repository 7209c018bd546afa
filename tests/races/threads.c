// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "races/races.h"

void threads_and_observers_share_a_file(void **state)
{
	uint64_t successes = test_runs(0, 300, 150), requests;
	struct linkmmu *mmu = open_racing_file();
	int counter = open_request_counter();
	struct crew inside, outside;

	crew_start(&inside, owners, mmu, race->seed);
	crew_start(&outside, observers, NULL, race->seed);
	crew_await(&inside, successes);
	crew_await(&outside, successes);
	crew_stop(&inside);
	linkmmu_close(mmu);
	crew_stop(&outside);
	crew_report(&inside);
	crew_report(&outside);

	assert_int_equal(read(counter, &requests, sizeof(requests)), sizeof(requests));
	close(counter);
	assert_int_equal(requests, race->requests);
	assert_int_equal(race->memory->sum, race->added);
}

static bool add_through_file(struct worker *worker)
{
	return add_to_sum(worker->crew->mmu, &worker->dice);
}

static bool add_on_cpu(struct worker *worker)
{
	const unsigned int adds = 1000;

	for (unsigned int i = 0; i < adds; i++)
		race->memory->sum++;
	race->added += adds;
	return true;
}

/* No lock of the module's covers these three. Only a batch that was disturbed counts. */
void atomics_hold_against_another_file_and_the_cpu(void **state)
{
	static const struct actor with_cpu[] = {
		{ "disturbed batches", add_through_file, 1, 0 },
		{ "thousands on the CPU", add_on_cpu, 1, 0 },
		{},
	};
	static const struct actor alone[] = { { "disturbed batches", add_through_file, 1, 0 }, {} };
	struct linkmmu *mmus[] = { open_racing_file(), open_racing_file() };
	struct crew crews[2];

	crew_start(&crews[0], with_cpu, mmus[0], race->seed);
	crew_start(&crews[1], alone, mmus[1], race->seed + 1);
	crew_await(&crews[0], test_runs(0, 200, 50));
	crew_await(&crews[1], 1);
	for (int i = 0; i < 2; i++) {
		crew_stop(&crews[i]);
		crew_report(&crews[i]);
		linkmmu_close(mmus[i]);
	}
	if (race->memory->sum != race->added)
		fail_msg("%lld additions were lost", (long long)(race->added - race->memory->sum));
}
