// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/formulas.h"

#include "pod/run.h"
#include "support/support.h"
#include "util/macros.h"

#define NS PS_PER_NS
#define FLIGHTS_PS (2430 * NS)
#define CREDIT_TRIP_PS 902560
#define SENDERS 7

static struct settings one_plane(void)
{
	struct settings settings;
	struct error error;

	assert_int_equal(settings_init(&settings, &error), 0);
	settings.mmu.stations = 1;
	settings.node_gpus = POD_MAX_GPUS;
	return settings;
}

/* Frees @schedule. */
static struct run_result run(struct schedule *schedule, const struct settings *settings)
{
	struct run_options options = { .backend = test_backend(), .workers = 1 };
	struct run_result result = {};
	struct error error;

	if (schedule_finish(schedule, &error) ||
	    run_schedule(schedule, settings, &options, &result, &error))
		fail_msg("%s", error.message);
	schedule_free(schedule);
	return result;
}

static struct run_result incast(uint32_t credits, uint64_t bytes)
{
	struct settings settings = one_plane();
	struct schedule schedule;

	settings.fabric.credits = credits;
	settings.fabric.tags = 1 << 20;
	schedule_init(&schedule, SENDERS + 1, false);
	for (uint32_t gpu = 0; gpu < SENDERS; gpu++)
		schedule_transfer(&schedule, location_at(gpu, BUFFER_INPUT, 0),
				  location_at(SENDERS, BUFFER_OUTPUT, gpu * bytes), bytes, 0);
	return run(&schedule, &settings);
}

void credits_hold_an_incast_back(void **state)
{
	const uint64_t bytes = 8 << 20, credits = 2048, ps_per_byte = 10;
	uint64_t buffers_ps = SENDERS * credits * CREDIT_BYTES * ps_per_byte;
	uint64_t few_ps = SENDERS * bytes / (256 * CREDIT_BYTES) * CREDIT_TRIP_PS;
	struct run_result held = incast(credits, bytes), flooded = incast(UNLIMITED, bytes);

	/* The link stays busy, but the switch holds no more than its inputs' buffers do. */
	assert_int_equal(held.time_ps, FLIGHTS_PS + SENDERS * bytes * ps_per_byte);
	assert_int_equal(flooded.time_ps, held.time_ps);
	assert_true(held.trip_ps[TRIP_SWITCH_QUEUE] < buffers_ps);
	assert_true(flooded.trip_ps[TRIP_SWITCH_QUEUE] > 20 * buffers_ps);
	assert_true(held.credit_wait_ps[HOP_TO_SWITCH] > held.time_ps * 8 / 10);
	assert_int_equal(held.credit_wait_ps[HOP_TO_STATION], 0);

	/* All senders share the one station's credits. */
	assert_in_range(incast(256, bytes).time_ps, few_ps, few_ps + FLIGHTS_PS);
}

void host_copies_share_an_engine(void **state)
{
	struct location here = location_at(0, BUFFER_INPUT, 0);
	struct location host = location_at(0, BUFFER_SCRATCH, 0);
	struct settings settings = one_plane();
	struct schedule schedule;

	settings.fabric.copy_bandwidth = 1000000000;
	settings.fabric.copy_latency_ps = 7 * NS;
	schedule_init(&schedule, 2, false);
	schedule_to_host(&schedule, here, host, 100);
	schedule_from_host(&schedule, host, here, 250);
	schedule_to_host(&schedule, here, host, 200);
	assert_int_equal(run(&schedule, &settings).time_ps, (100 + 200 + 7) * NS);
}
