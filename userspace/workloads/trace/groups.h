/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Groups of ranks by their names, as a file of groups or PyTorch's own list gives them. */
#ifndef WORKLOADS_TRACE_GROUPS_H
#define WORKLOADS_TRACE_GROUPS_H

#include "workloads/trace/capture.h"

#define GROUPS_MAX_FILE_BYTES (16 << 20)

/* All zeros is an empty one. */
struct group_table {
	struct intern names;
	struct intern lists;
	ARRAY(uint32_t) members; /* for each name, a list; an empty one is all ranks */
	uint32_t world; /* the fewest ranks that hold all the groups */
};

void group_table_free(struct group_table *table);

/* Checks the @members. A name that is there already keeps those that it has. */
int group_table_add(struct group_table *table, const char *name, struct members members,
		    struct error *error);
bool group_table_find(const struct group_table *table, const char *name, struct members *members);

/* From a file such as {"1": [0, 1], "2": [2, 3]}. */
int group_table_read(struct group_table *table, const char *path, struct error *error);

/* Whether @path is meant as such a file, be its ranks right or not. */
bool is_group_file(const char *path);

/* From the JSON of PyTorch's process groups: a list of objects with pg_name and ranks. */
int group_table_parse_pytorch(struct group_table *table, const char *text, size_t length,
			      struct error *error);

#endif /* WORKLOADS_TRACE_GROUPS_H */
