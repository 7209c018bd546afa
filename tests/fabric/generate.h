/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A random pod, and a lopsided graph for it. */
#ifndef TESTS_FABRIC_GENERATE_H
#define TESTS_FABRIC_GENERATE_H

#include "fabric/model.h"
#include "model/dice.h"

void generate_settings(struct dice *dice, struct settings *settings);

/* A remedy or none, maps that flush or none, and some compute and repeats. */
void generate_warming(struct dice *dice, struct exercise *exercise);

/*
 * Of about @requests requests. A graph that keeps expectations has no races.
 * Returns how many bytes it expects something of.
 */
uint64_t generate_graph(struct dice *dice, const struct settings *settings, uint64_t requests,
			struct graph *graph);

#endif /* TESTS_FABRIC_GENERATE_H */
