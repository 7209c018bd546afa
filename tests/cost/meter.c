// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cost/meter.h"

struct meter meter;

void __sanitizer_cov_trace_pc(void)
{
	meter.steps++;
	if (meter.writes_left) {
		meter.writes_left--;
		++*meter.busy_word;
	}
}

void meter_yield(void)
{
	uint64_t stretch = meter.steps - meter.steps_at_yield;

	if (stretch > meter.longest_stretch)
		meter.longest_stretch = stretch;
	meter.steps_at_yield = meter.steps;
}

void meter_allocation(uint64_t bytes, bool charged)
{
	meter.bytes += bytes;
	meter.allocations++;
	meter.uncharged += !charged;
}
