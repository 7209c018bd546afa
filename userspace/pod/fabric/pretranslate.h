/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* When the compute time starts, each source sends a probe to each page that it is about to use. */
#ifndef POD_FABRIC_PRETRANSLATE_H
#define POD_FABRIC_PRETRANSLATE_H

#include "pod/fabric/state.h"

/* Gives the ports of all GPUs their probes, before any worker runs. */
int pretranslate_start(struct worker *worker);

#endif /* POD_FABRIC_PRETRANSLATE_H */
