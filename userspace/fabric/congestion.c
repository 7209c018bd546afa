// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"

/* DCQCN's own: a receiver reports once in each, and a sender speeds up about as often. */
#define PERIOD_PS (50000 * PS_PER_NS)

/* All packets are marked when a queue is this many times net.ecn. */
#define FULL_MARKS 4

/* Assumed: parts of the line's rate that a sender gains in a period, and that it always keeps. */
#define STEPS_TO_LINE_RATE 64
#define LEAST_RATE_PART 1000

#define BYTES_PER_MB 1000000

int congestion_report(struct worker *worker, const struct packet *packet)
{
	const struct link *port = &worker->fabric->links[packet->port];
	const struct net_settings *net = &port->network->settings->net;
	double queue = (double)packet->queued_ps * (double)net->bandwidth / PS_PER_SECOND;
	double marked = (queue / (double)net->ecn - 1) / (FULL_MARKS - 1);
	/* Whatever its rate, the packets of one period together take half of that. */
	double cut = (double)packet_bytes(packet) / 2 * PS_PER_SECOND / PERIOD_PS / BYTES_PER_MB;

	if (marked <= 0)
		return 0;
	return mail_notify(worker, port->spec.site,
			   (struct notice){
				   .subject = packet->port,
				   .count = (uint32_t)(marked < 1 ? marked * cut : cut),
				   .join = packet->destination,
				   .kind = NOTICE_CONGESTION,
			   });
}

void throttle_slow_down(struct throttle *throttle, uint64_t line_rate, uint32_t mb_per_second)
{
	throttle->cut = min_u64(throttle->cut + (uint64_t)mb_per_second * BYTES_PER_MB,
				line_rate - line_rate / LEAST_RATE_PART);
}

uint64_t throttle_take_turn(struct throttle *throttle, uint64_t line_rate, uint64_t bytes,
			    uint64_t time_ps)
{
	uint64_t start_ps = throttle->cut ? max_u64(time_ps, throttle->next_ps) : time_ps;
	__uint128_t gain = (__uint128_t)(start_ps - min_u64(start_ps, throttle->raised_ps)) *
			   (line_rate / STEPS_TO_LINE_RATE) / PERIOD_PS;

	throttle->cut -= gain < throttle->cut ? (uint64_t)gain : throttle->cut;
	throttle->raised_ps = start_ps;
	throttle->next_ps = start_ps + time_at_rate_ps(bytes, line_rate - throttle->cut);
	return start_ps;
}
