/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Runs graphs over a topology and its Link MMUs. A fabric lives for a whole run. Graphs may
 * be submitted to it at any time and on any GPUs, and share whatever they meet on.
 */
#ifndef FABRIC_FABRIC_H
#define FABRIC_FABRIC_H

#include "fabric/submission.h"

#define FABRIC_MAX_WORKERS 1024

struct fabric;

/* All that @config points to must outlive the fabric. */
struct fabric *fabric_create(const struct fabric_config *config, struct error *error);
void fabric_destroy(struct fabric *fabric);

/*
 * The earliest that a new graph can do anything. While others run, that may be up to the network's
 * latency after the end of the one that fabric_wait() has returned, if that ended with local work.
 * A graph may start earlier: its launch then covers the difference, or else it is so much late.
 */
uint64_t fabric_now_ps(const struct fabric *fabric);

/* It must stay until fabric_wait() returns it. After a failure of either, only destroy @fabric. */
int fabric_submit(struct fabric *fabric, struct submission *submission, struct error *error);

/* Runs until a submission has ended, and returns it, or NULL after a failure. One must be left. */
struct submission *fabric_wait(struct fabric *fabric, struct error *error);

/* Of each link of the topology, since the caller has last cleared them. */
struct link_use *fabric_link_uses(const struct fabric *fabric);

#endif /* FABRIC_FABRIC_H */
