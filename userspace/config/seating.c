// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "config/keys.h"

#define PACKED "packed"
#define SPREAD "spread"

/* A sweep takes commas for itself. */
#define SEPARATORS "/, "

/* Returns how many GPUs @list has, or -1. */
static int read_list(struct seating list, uint32_t *seats, struct error *error)
{
	bool is_taken[POD_MAX_GPUS] = {};
	int count = 0;

	for (char *rest = list.text, *part; (part = strsep(&rest, SEPARATORS));) {
		struct ranks range;

		if (!*part)
			continue;
		if (parse_ranks(part, &range, error) || !range.end)
			return error_bad_input(
				error,
				"'%.64s' is not packed, spread, or GPUs from 0 to %u as in 0-3/8-11",
				part, POD_MAX_GPUS - 1);
		for (uint32_t gpu = range.first; gpu < range.end; gpu++) {
			if (is_taken[gpu])
				return error_bad_input(error, "GPU %u is in the list twice", gpu);
			is_taken[gpu] = true;
			seats[count++] = gpu;
		}
	}
	return count;
}

int seating_parse(struct seating *seating, const char *text, struct error *error)
{
	uint32_t seats[POD_MAX_GPUS];
	struct seating given = {};
	size_t length = 0;

	if (!strcasecmp(text, PACKED) || !strcasecmp(text, SPREAD)) {
		*seating = strcasecmp(text, PACKED) ? (struct seating){ SPREAD } :
						      (struct seating){ PACKED };
		return 0;
	}
	if (strlen(text) >= sizeof(given.text))
		return error_bad_input(error,
				       "the list has over %zu characters; use ranges, as in 0-3",
				       sizeof(given.text) - 1);
	for (const char *c = text; *c; c++) {
		if (!strchr(SEPARATORS, *c))
			given.text[length++] = *c;
		else if (length && c[1] && !strchr(SEPARATORS, c[1]))
			given.text[length++] = '/';
	}
	if (!length)
		return error_bad_input(error, "the list is empty");
	if (read_list(given, seats, error) < 0)
		return -1;
	*seating = given;
	return 0;
}

bool seating_is_packed(const struct seating *seating)
{
	return !strcmp(seating->text, PACKED);
}

/* Round the domains that the system has room for. Returns how many GPUs those have. */
static int deal_out(const struct settings *settings, uint32_t *seats, struct error *error)
{
	uint32_t each = settings->domain_gpus, domains = each ? settings->max_gpus / each : 0;

	if (domains < 2)
		return error_bad_input(
			error,
			"ranks=spread needs a system of several scale-up domains; set domain_gpus to half of max_gpus or less");
	for (uint32_t rank = 0; rank < domains * each; rank++)
		seats[rank] = rank % domains * each + rank / domains;
	return (int)(domains * each);
}

/* Returns how many GPUs the key names, or -1. */
static int name_seats(const struct settings *settings, uint32_t *seats, struct error *error)
{
	if (seating_is_packed(&settings->seating))
		return 0;
	if (!strcmp(settings->seating.text, SPREAD))
		return deal_out(settings, seats, error);
	return read_list(settings->seating, seats, error);
}

int seating_assign(const struct settings *settings, uint32_t *seats, struct error *error)
{
	int count = name_seats(settings, seats, error);
	bool is_taken[POD_MAX_GPUS] = {};

	if (count < 0)
		return -1;
	for (int rank = 0; rank < count; rank++)
		is_taken[seats[rank]] = true;
	for (uint32_t gpu = 0; gpu < POD_MAX_GPUS; gpu++)
		if (!is_taken[gpu])
			seats[count++] = gpu;
	return 0;
}

int seating_size_pod(const struct settings *settings, uint32_t ranks, uint32_t *gpus,
		     struct error *error)
{
	uint32_t seats[POD_MAX_GPUS];
	int count = name_seats(settings, seats, error);
	bool is_spread = !strcmp(settings->seating.text, SPREAD);

	if (count < 0)
		return -1;
	if (count && (is_spread ? (uint32_t)count < ranks : (uint32_t)count != ranks))
		return error_bad_input(error, "ranks: %s %d GPUs, but the workload has %u ranks",
				       is_spread ? "the whole domains of max_gpus have" :
						   "the list has",
				       count, ranks);
	*gpus = ranks;
	for (uint32_t rank = 0; count && rank < ranks; rank++)
		*gpus = max_u64(*gpus, seats[rank] + 1);
	return 0;
}

int seating_count(const struct settings *settings, struct error *error)
{
	uint32_t seats[POD_MAX_GPUS];

	return name_seats(settings, seats, error);
}
