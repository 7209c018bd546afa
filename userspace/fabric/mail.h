/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* All that passes between sites: packets to a later stage, and notices to the next window. */
#ifndef FABRIC_MAIL_H
#define FABRIC_MAIL_H

#include "fabric/packet.h"
#include "fabric/topology.h"

/* The sort has no room for more. */
#define MAIL_MAX_WINDOW_PS (1ULL << 22)

struct site;
struct worker;

enum notice_kind {
	NOTICE_TAGS,
	NOTICE_CREDITS,
	NOTICE_CONGESTION, /* to slow down by @count MB/s, towards the GPU in @join */
	NOTICE_DEPENDENCY, /* one that an operation waits for has ended */
};

struct notice {
	uint64_t time_ps;
	uint32_t subject; /* a link, or an operation */
	uint32_t count;
	uint32_t join;
	uint16_t task;
	uint8_t kind;
	uint8_t channel;
};

ARRAY_STRUCT(notices, struct notice);
ARRAY_STRUCT(sort_keys, uint64_t);

struct mailbox {
	/* By the site that they are for. Its worker empties them while this one leaves them alone. */
	struct packets *packets[MAX_LINK_STAGES];
	uint64_t first_ps[MAX_LINK_STAGES][POD_MAX_GPUS]; /* of those that it has not heard of */
	struct notices *notices[2]; /* of even and of odd windows */

	/* For the site at hand. */
	ARRAY(struct packet *) due;
	ARRAY(struct packet *) unsorted;
	struct sort_keys keys;
	struct sort_keys spare_keys;
	ARRAY(uint32_t) buckets;
};

/* Call mailbox_free() also after a failure. */
bool mailbox_init(struct mailbox *mailbox, const struct topology *topology);
void mailbox_free(struct mailbox *mailbox, const struct topology *topology);

/* For the link that @link_spec describes, from an earlier stage. */
int mail_send(struct worker *worker, const struct link_spec *link, const struct packet *packet);

/* For any stage of one of the worker's own sites. */
int mail_keep(struct worker *worker, struct site *site, uint32_t stage,
	      const struct packet *packet);

int mail_notify(struct worker *worker, uint32_t gpu, struct notice notice);

/* Wakes the worker's sites for the packets that have been sent to their @stage. */
void mail_announce(struct worker *worker, uint32_t stage);

/*
 * Lists in worker->mailbox.due the packets for @stage of @site that fall in the window, by time,
 * source and station. They stay where they are until mail_discard().
 */
int mail_collect(struct worker *worker, struct site *site, uint32_t stage);
int mail_discard(struct worker *worker, struct site *site, uint32_t stage);

#endif /* FABRIC_MAIL_H */
