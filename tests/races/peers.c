// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Peers that come and go by name, while the owner exports, revokes and closes. */
#include "races/races.h"

#define NAME "racing"

static pthread_mutex_t offer_lock = PTHREAD_MUTEX_INITIALIZER;
static struct linkmmu_export offer;
static _Atomic uint64_t stores;

static void publish(const struct linkmmu_export *export)
{
	pthread_mutex_lock(&offer_lock);
	offer = *export;
	pthread_mutex_unlock(&offer_lock);
}

/* Closes at once, or after a revoke that waits for the peers to go. */
static bool live_and_die(struct worker *worker)
{
	struct linkmmu_export export = { sizeof(export), .length = PAGE_4K };
	struct linkmmu_unexport unexport = { .size = sizeof(unexport) };
	struct linkmmu_counters counters = { .size = sizeof(counters) };
	struct linkmmu_unmap unmap = valid_unmap(0, PAGE_2M);
	struct linkmmu_name name = valid_name(NAME);
	struct linkmmu *mmu = open_racing_file();
	uint64_t enough = stores + 1 + roll(&worker->dice, 8);

	must(!linkmmu_export(mmu, &export) && !linkmmu_set_name(mmu, &name));
	publish(&export);
	while (stores < enough && !worker->crew->stop)
		usleep(500);
	if (one_in(&worker->dice, 2)) {
		unexport.export_id = export.export_id;
		do
			must(!linkmmu_unexport(mmu, &unexport));
		while (unexport.importers);
		must(!linkmmu_unmap(mmu, &unmap));
		unexport.flags = LINKMMU_UNEXPORT_REUSE;
		must(!linkmmu_wait(mmu, &(struct linkmmu_wait){ sizeof(struct linkmmu_wait),
								.time_ps = unmap.done_ps }));
		must(!linkmmu_unexport(mmu, &unexport));
	}
	must(!linkmmu_get_counters(mmu, &counters) && !counters.violations);
	linkmmu_close(mmu);
	return true;
}

static bool visit(struct worker *worker)
{
	struct linkmmu_name name = valid_name(NAME);
	struct linkmmu_import_handle import;
	struct linkmmu *peer;
	int result = linkmmu_open_name(&name, &peer);

	if (result) {
		must(result == -ENOENT);
		return false;
	}
	pthread_mutex_lock(&offer_lock);
	import = valid_import(&offer, 1);
	pthread_mutex_unlock(&offer_lock);
	result = linkmmu_import_handle(peer, &import);
	must(!result || result == -ENOENT || result == -ENODEV);
	for (int i = 0; !result && i < 20; i++) {
		result = test_store(peer, import.import_id, 1, offsetof(struct race_memory, copies),
				    1);
		must(!result || result == -ENODEV);
		stores++;
	}
	linkmmu_close(peer);
	return !result;
}

void peers_come_and_go_under_an_owner_who_does(void **state)
{
	static const struct actor actors[] = {
		{ "owners' lives", live_and_die, 1, 0 },
		{ "visits", visit, 4, 0 },
		{ "visits", visit, 4, 0 },
		{},
	};
	struct crew crew;

	crew_start(&crew, actors, NULL, race->seed);
	crew_await(&crew, test_runs(0, 100, 16));
	crew_stop(&crew);
	crew_report(&crew);
}
