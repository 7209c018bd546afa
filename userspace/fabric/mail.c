// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "fabric/engine.h"

/* A packet as a number that sorts: | 63..42 ps into the window | source | station | 23..0 index | */
#define KEY_TIME_SHIFT 42
#define KEY_SOURCE_SHIFT 32
#define KEY_STATION_SHIFT 24
#define KEY_INDICES BIT(KEY_STATION_SHIFT)

/* Past this many moves for each key, an insertion sort is the wrong tool. */
#define MOVES_PER_KEY 32
#define FEW_KEYS 8

bool mailbox_init(struct mailbox *mailbox, const struct topology *topology)
{
	bool ok = true;

	memset(mailbox->first_ps, NEVER_BYTE, sizeof(mailbox->first_ps));
	for (uint32_t stage = 1; stage < topology->stages; stage++)
		ok &= !!(mailbox->packets[stage] = calloc(topology->gpus, sizeof(struct packets)));
	for (size_t i = 0; i < ARRAY_SIZE(mailbox->notices); i++)
		ok &= !!(mailbox->notices[i] = calloc(topology->gpus, sizeof(struct notices)));
	return ok;
}

void mailbox_free(struct mailbox *mailbox, const struct topology *topology)
{
	for (uint32_t stage = 1; stage < topology->stages; stage++) {
		for (uint32_t gpu = 0; mailbox->packets[stage] && gpu < topology->gpus; gpu++)
			array_free(&mailbox->packets[stage][gpu]);
		free(mailbox->packets[stage]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(mailbox->notices); i++) {
		for (uint32_t gpu = 0; mailbox->notices[i] && gpu < topology->gpus; gpu++)
			array_free(&mailbox->notices[i][gpu]);
		free(mailbox->notices[i]);
	}
	array_free(&mailbox->due);
	array_free(&mailbox->unsorted);
	array_free(&mailbox->keys);
	array_free(&mailbox->spare_keys);
	array_free(&mailbox->buckets);
}

int mail_send(struct worker *worker, const struct link_spec *link, const struct packet *packet)
{
	uint64_t *first_ps = &worker->mailbox.first_ps[link->stage][link->site];

	*first_ps = min_u64(*first_ps, packet->time_ps);
	if (!array_append(&worker->mailbox.packets[link->stage][link->site], *packet))
		return error_no_memory(&worker->error);
	return 0;
}

int mail_keep(struct worker *worker, struct site *site, uint32_t stage, const struct packet *packet)
{
	site_wake(worker, site, stage, packet->time_ps);
	return array_append(&site->inbox[stage], *packet) ? 0 : error_no_memory(&worker->error);
}

int mail_notify(struct worker *worker, uint32_t gpu, struct notice notice)
{
	/* Whoever it is for may be asleep, and finds out for how long once it has read it. */
	worker->now.wake_ps = 0;
	if (!array_append(&worker->mailbox.notices[worker->windows % 2][gpu], notice))
		return error_no_memory(&worker->error);
	return 0;
}

/* How many workers can have mail for @stage. The first and the stations get none from others. */
static uint32_t count_senders(const struct fabric *fabric, uint32_t stage)
{
	return stage && stage < fabric->stations_stage ? fabric->config.workers : 0;
}

static struct packets *sent_by(const struct worker *worker, uint32_t sender,
			       const struct site *site, uint32_t stage)
{
	return &worker->fabric->workers[sender].mailbox.packets[stage][site->gpu];
}

void mail_announce(struct worker *worker, uint32_t stage)
{
	struct fabric *fabric = worker->fabric;
	uint64_t *wake_ps = fabric->wake_ps[stage];

	for (uint32_t i = 0; i < count_senders(fabric, stage); i++) {
		uint64_t *first_ps = fabric->workers[i].mailbox.first_ps[stage];

		for (uint32_t site = worker->first_site; site < worker->end_site; site++) {
			wake_ps[site] = min_u64(wake_ps[site], first_ps[site]);
			first_ps[site] = NEVER;
		}
	}
}

/* Returns false, with the keys in some order, if it would need too many moves. */
static bool insertion_sort(struct sort_keys *keys)
{
	size_t moves = keys->count * MOVES_PER_KEY;

	for (uint64_t *next = keys->items + 1; next < keys->items + keys->count; next++) {
		uint64_t key = *next, *at = next;

		for (; at > keys->items && key < at[-1]; at--)
			at[0] = at[-1];
		*at = key;
		if ((size_t)(next - at) > moves)
			return false;
		moves -= next - at;
	}
	return true;
}

static unsigned int bit_width(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

/* Times are spread over the window, so this leaves little for an insertion sort to finish. */
static bool sort_by_high_bits(struct mailbox *mailbox, uint64_t length_ps)
{
	unsigned int time_bits = bit_width(length_ps);
	unsigned int drop = time_bits - min_u64(time_bits, bit_width(mailbox->keys.count / 2));
	struct sort_keys sorted;
	uint32_t start = 0, *buckets;

	mailbox->buckets.count = (length_ps >> drop) + 1;
	if (!array_reserve(&mailbox->buckets, mailbox->buckets.count) ||
	    !array_reserve(&mailbox->spare_keys, mailbox->keys.count))
		return false;
	buckets = memset(mailbox->buckets.items, 0, mailbox->buckets.count * sizeof(*buckets));
	sorted = mailbox->spare_keys;
	sorted.count = mailbox->keys.count;

	array_for_each(key, &mailbox->keys)
		buckets[*key >> KEY_TIME_SHIFT >> drop]++;
	array_for_each(bucket, &mailbox->buckets) {
		uint32_t size = *bucket;

		*bucket = start;
		start += size;
	}
	array_for_each(key, &mailbox->keys)
		sorted.items[buckets[*key >> KEY_TIME_SHIFT >> drop]++] = *key;

	mailbox->spare_keys = mailbox->keys;
	mailbox->keys = sorted;
	return true;
}

static bool list_due(struct worker *worker, struct packets *packets)
{
	uint64_t start_ps = worker->end_ps - worker->fabric->window_length_ps;
	struct mailbox *mailbox = &worker->mailbox;
	size_t count = mailbox->keys.count;

	if (!packets->count)
		return true;
	if (count + packets->count > KEY_INDICES ||
	    !array_reserve(&mailbox->keys, count + packets->count) ||
	    !array_reserve(&mailbox->unsorted, count + packets->count))
		return false;
	array_for_each(packet, packets) {
		if (packet->time_ps >= worker->end_ps)
			continue;
		mailbox->unsorted.items[count] = packet;
		mailbox->keys.items[count] = (packet->time_ps - start_ps) << KEY_TIME_SHIFT |
					     (uint64_t)packet->source << KEY_SOURCE_SHIFT |
					     (uint64_t)packet->station << KEY_STATION_SHIFT | count;
		count++;
	}
	mailbox->keys.count = count;
	return true;
}

int mail_collect(struct worker *worker, struct site *site, uint32_t stage)
{
	struct mailbox *mailbox = &worker->mailbox;
	struct sort_keys *keys = &mailbox->keys;
	bool ok;

	keys->count = 0;
	ok = list_due(worker, &site->inbox[stage]);
	for (uint32_t i = 0; ok && i < count_senders(worker->fabric, stage); i++)
		ok = list_due(worker, sent_by(worker, i, site, stage));
	if (ok && keys->count > FEW_KEYS)
		ok = sort_by_high_bits(mailbox, worker->fabric->window_length_ps);
	if (!ok || !array_reserve(&mailbox->due, keys->count))
		return error_no_memory(&worker->error);
	if (keys->count > 1 && !insertion_sort(keys))
		array_sort(keys, compare_u64_items);

	mailbox->due.count = keys->count;
	for (size_t i = 0; i < keys->count; i++)
		mailbox->due.items[i] = mailbox->unsorted.items[keys->items[i] % KEY_INDICES];
	return 0;
}

/* @packets may be the site's inbox itself, which then only shrinks. */
static int keep_later(struct worker *worker, struct site *site, uint32_t stage,
		      struct packets *packets)
{
	size_t count = packets->count;

	packets->count = 0;
	for (size_t i = 0; i < count; i++)
		if (packets->items[i].time_ps >= worker->end_ps &&
		    mail_keep(worker, site, stage, &packets->items[i]))
			return -1;
	return 0;
}

int mail_discard(struct worker *worker, struct site *site, uint32_t stage)
{
	int result = keep_later(worker, site, stage, &site->inbox[stage]);

	for (uint32_t i = 0; !result && i < count_senders(worker->fabric, stage); i++)
		result = keep_later(worker, site, stage, sent_by(worker, i, site, stage));
	return result;
}
