/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Each fills a routing file that has only its model. */
#ifndef MOE_ROUTING_READERS_H
#define MOE_ROUTING_READERS_H

#include "workloads/moe/routing_file.h"

int routing_read_json(struct routing_file *file, struct document *document, struct error *error);
int routing_read_csv(struct routing_file *file, struct document *document, struct error *error);

#endif /* MOE_ROUTING_READERS_H */
