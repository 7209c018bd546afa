// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A Chakra trace is a file for each rank. Only their names say which, and how many there are. */
#include <ctype.h>
#include <string.h>

#include "util/input.h"
#include "workloads/trace/chakra/rank.h"

/* The last number in the name, as in PREFIX.RANK.et, or NULL. */
static const char *rank_in(const char *path)
{
	const char *name = basename(path), *at = name + strlen(name);

	while (at > name && !isdigit((unsigned char)at[-1]))
		at--;
	if (at == name)
		return NULL;
	while (at > name && isdigit((unsigned char)at[-1]))
		at--;
	return at;
}

/* Whether @path has the name that STAGE or ASTRA-sim gives the groups of @trace. */
static bool is_named_for(const char *path, const char *trace)
{
	const char *name = basename(path), *prefix = basename(trace), *rank = rank_in(trace);

	return !strcmp(name, "comm_group.json") || (rank && !strncmp(name, prefix, rank - prefix) &&
						    !strcmp(name + (rank - prefix), "json"));
}

static int choose_groups(const struct paths *paths, const char *trace, const char **chosen,
			 struct error *error)
{
	array_for_each(path, paths) {
		if (is_named_for(*path, trace)) {
			*chosen = *path;
			return 0;
		}
	}
	array_for_each(path, paths) {
		if (!is_group_file(*path))
			continue;
		if (*chosen)
			return error_bad_input(error,
					       "%s and %s both hold groups; choose with --groups",
					       *chosen, *path);
		*chosen = *path;
	}
	return 0;
}

static int find_groups(const char *trace, char **groups, struct error *error)
{
	struct paths candidates = {};
	const char *chosen = NULL, *name = basename(trace);
	char *folder = name == trace ? strdup(".") : strndup(trace, name - trace);
	int result = 0;

	if (!folder)
		return error_no_memory(error);
	if (strcmp(trace, "-") != 0 && path_is_folder(folder))
		result = paths_list(&candidates, folder, ".json", error) ?:
				 choose_groups(&candidates, trace, &chosen, error);
	if (!result && chosen) {
		*groups = strdup(chosen);
		result = *groups ? 0 : error_no_memory(error);
	}
	paths_free(&candidates);
	free(folder);
	return result;
}

static int read_file(struct capture *capture, uint32_t file, const struct group_table *groups,
		     const struct settings *settings, struct error *error)
{
	const char *digits = rank_in(capture->files.items[file]);
	uint64_t rank = digits ? strtoull(digits, NULL, 10) : 0;

	if (capture->files.count > 1 && !digits)
		return error_bad_input(error, "its name has no rank, as in PREFIX.RANK.et");
	if (rank >= POD_MAX_GPUS && capture->files.count > 1)
		return error_bad_input(error, "the rank in its name is over the limit of %u ranks",
				       POD_MAX_GPUS);
	/* The name of a lone file may end in a date. */
	capture_begin_rank(capture, rank < POD_MAX_GPUS ? rank : 0, file);
	if (capture_check(capture, error) ||
	    chakra_read_rank(capture, groups, &settings->trace, error))
		return -1;
	return capture_end_rank(capture, error);
}

static int read_files(struct capture *capture, const struct workload_request *request,
		      const struct group_table *groups, struct error *error)
{
	if (!capture->files.count)
		return error_bad_input(error, "%s: no file is named PREFIX.RANK.et, gzipped or not",
				       request->path);
	capture->world = groups->world;
	for (uint32_t file = 0; file < capture->files.count; file++)
		if (read_file(capture, file, groups, request->settings, error))
			return error_context(error, "%s", input_name(capture->files.items[file]));
	/* A rank may be in no group. */
	array_for_each(rank, &capture->ranks)
		if (capture->world)
			capture->world = max_u64(capture->world, rank->rank + 1);
	return 0;
}

const struct capture_format chakra_format = { "chakra", ".et", "node", read_files, find_groups };
