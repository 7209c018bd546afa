// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "config/affinity.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/units.h"

#define PACKED "packed"
#define SPREAD "spread"

/* A sweep takes commas for itself. */
#define SEPARATORS "/, "

int parse_ranks(const char *text, struct ranks *ranks, struct error *error)
{
	char copy[AFFINITY_TEXT_BYTES];
	char *rest = copy, *first_text;
	uint64_t first, last;

	if (!strcasecmp(text, "all")) {
		*ranks = (struct ranks){};
		return 0;
	}
	if ((size_t)snprintf(copy, sizeof(copy), "%s", text) >= sizeof(copy))
		goto malformed;
	first_text = strsep(&rest, "-");
	if (parse_count_between(first_text, 0, POD_MAX_GPUS - 1, &first, error) ||
	    parse_count_between(rest ?: first_text, first, POD_MAX_GPUS - 1, &last, error))
		goto malformed;
	*ranks = (struct ranks){ first, last + 1 };
	return 0;

malformed:
	return error_bad_input(error,
			       "'%.64s' is neither 'all' nor ranks from 0 to %u, as in 3 or 8-15",
			       text, POD_MAX_GPUS - 1);
}

/* Returns how many GPUs @list has, or -1. */
static int read_list(struct affinity list, uint32_t *rank_gpus, struct error *error)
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
			rank_gpus[count++] = gpu;
		}
	}
	return count;
}

int affinity_parse(struct affinity *affinity, const char *text, struct error *error)
{
	uint32_t rank_gpus[POD_MAX_GPUS];
	struct affinity given = {};
	size_t length = 0;

	if (!strcasecmp(text, PACKED) || !strcasecmp(text, SPREAD)) {
		*affinity = strcasecmp(text, PACKED) ? (struct affinity){ SPREAD } :
						       (struct affinity){ PACKED };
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
	if (read_list(given, rank_gpus, error) < 0)
		return -1;
	*affinity = given;
	return 0;
}

bool affinity_is_packed(const struct affinity *affinity)
{
	return !strcmp(affinity->text, PACKED);
}

/* Round the domains that the system has room for. Returns how many GPUs those have. */
static int spread_ranks(const struct settings *settings, uint32_t *rank_gpus, struct error *error)
{
	uint32_t each = settings->domain_gpus, domains = each ? settings->max_gpus / each : 0;

	if (domains < 2)
		return error_bad_input(
			error,
			"ranks=spread needs a system of several scale-up domains; set domain_gpus to half of max_gpus or less");
	for (uint32_t rank = 0; rank < domains * each; rank++)
		rank_gpus[rank] = rank % domains * each + rank / domains;
	return (int)(domains * each);
}

/* Returns how many GPUs the key names, or -1. */
static int name_rank_gpus(const struct settings *settings, uint32_t *rank_gpus, struct error *error)
{
	if (affinity_is_packed(&settings->affinity))
		return 0;
	if (!strcmp(settings->affinity.text, SPREAD))
		return spread_ranks(settings, rank_gpus, error);
	return read_list(settings->affinity, rank_gpus, error);
}

int affinity_assign(const struct settings *settings, uint32_t *rank_gpus, struct error *error)
{
	int count = name_rank_gpus(settings, rank_gpus, error);
	bool is_taken[POD_MAX_GPUS] = {};

	if (count < 0)
		return -1;
	for (int rank = 0; rank < count; rank++)
		is_taken[rank_gpus[rank]] = true;
	for (uint32_t gpu = 0; gpu < POD_MAX_GPUS; gpu++)
		if (!is_taken[gpu])
			rank_gpus[count++] = gpu;
	return 0;
}

int affinity_size_pod(const struct settings *settings, uint32_t ranks, uint32_t *gpus,
		      struct error *error)
{
	uint32_t rank_gpus[POD_MAX_GPUS];
	int count = name_rank_gpus(settings, rank_gpus, error);
	bool is_spread = !strcmp(settings->affinity.text, SPREAD);

	if (count < 0)
		return -1;
	if (count && (is_spread ? (uint32_t)count < ranks : (uint32_t)count != ranks))
		return error_bad_input(error, "ranks: %s %d GPUs, but the workload has %u ranks",
				       is_spread ? "the whole domains of max_gpus have" :
						   "the list has",
				       count, ranks);
	*gpus = ranks;
	for (uint32_t rank = 0; count && rank < ranks; rank++)
		*gpus = max_u64(*gpus, rank_gpus[rank] + 1);
	return 0;
}

int affinity_count(const struct settings *settings, struct error *error)
{
	uint32_t rank_gpus[POD_MAX_GPUS];

	return name_rank_gpus(settings, rank_gpus, error);
}
