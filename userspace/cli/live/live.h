/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the commands share that reach the open Link MMUs of other processes. */
#ifndef CLI_LIVE_LIVE_H
#define CLI_LIVE_LIVE_H

#include <jansson.h>

#include "cli/options/options.h"
#include "genl/client.h"
#include "config/keys.h"

#define LIVE_NEEDS "Needs the module, and CAP_NET_ADMIN: root, as a rule.\n"

/* A command takes the filters among live_options, or all of them, or options of its own. */
enum live_option {
	LIVE_ID,
	LIVE_GPU,
	LIVE_KIND,
	LIVE_PID,
	LIVE_FILTERS,
	LIVE_ALL = LIVE_FILTERS,
	LIVE_OPTIONS,
};

extern const struct command_option live_options[LIVE_OPTIONS];

struct live {
	struct options options;
	struct genl_client client;
	uint64_t filters[LIVE_FILTERS];
	struct genl_messages chosen;
};

typedef int live_command(struct live *live, struct error *error);

/* Reads the command line, runs @command and cleans up. That opens the client when it is ready. */
int live_run(const struct syntax *syntax, live_command *command, int argc, char **argv,
	     struct error *error);

bool live_matches(const struct live *live, const struct genl_message *mmu);

/* Fills live->chosen with the open Link MMUs that pass the filters. */
int live_choose(struct live *live, struct error *error);

/* Whether @key belongs to a Link MMU, and not to the pod around it. */
bool live_has_key(const struct key *key);

/* Adds gpu and nic to @object, as json_with() would. */
json_t *json_with_label(json_t *object, const struct genl_message *mmu);

/* Likewise pid, uid and comm. */
json_t *json_with_owner(json_t *object, const struct genl_message *mmu);

/* One line of JSON with all that is known of @mmu. */
int live_print_json(const struct genl_message *mmu, struct error *error);

#endif /* CLI_LIVE_LIVE_H */
