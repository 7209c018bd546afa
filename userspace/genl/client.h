/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Watches and changes the Link MMUs of other processes, through generic netlink. */
#ifndef GENL_CLIENT_H
#define GENL_CLIENT_H

#include "genl/message.h"
#include "util/array.h"
#include "util/error.h"

#define LOAD_REMEDY \
	"load it with 'sudo modprobe linkmmu' (from the package linkmmu-dkms), or insmod your own build"

struct genl_client {
	struct nl_sock *requests;
	struct nl_sock *events; /* NULL until it has subscribed */
	int family;
	uint64_t sequence; /* of the last event */
};

ARRAY_STRUCT(genl_messages, struct genl_message);

/* An error says whether the module or the privilege is missing. Close it after one too. */
int genl_client_open(struct genl_client *client, struct error *error);
void genl_client_close(struct genl_client *client);

/* Replaces the contents of @messages by all open Link MMUs, by rising id. */
int genl_client_list(struct genl_client *client, struct genl_messages *messages,
		     struct error *error);

/*
 * These bring @mmu up to date, and return 1, 0 if it has been closed, or -1. After a
 * refusal, mmu->config.refused_field is the offset of the setting at fault, or 0.
 */
int genl_client_set(struct genl_client *client, struct genl_message *mmu,
		    const struct genl_change *change, struct error *error);
int genl_client_flush(struct genl_client *client, struct genl_message *mmu, struct error *error);

int genl_client_subscribe(struct genl_client *client, struct error *error);

struct genl_event {
	struct genl_message message; /* its command is 0 if none came */
	uint64_t lost; /* events between the last and this one */
	bool overflowed; /* some are being lost; a later event will say how many */
};

/* Waits for an event, but no longer than a second, so as to notice that the module has gone. */
int genl_client_wait(struct genl_client *client, uint64_t most_ms, struct genl_event *event,
		     struct error *error);

#endif /* GENL_CLIENT_H */
