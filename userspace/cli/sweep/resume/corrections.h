/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which results of an earlier model this one would not give. */
#ifndef CLI_SWEEP_RESUME_CORRECTIONS_H
#define CLI_SWEEP_RESUME_CORRECTIONS_H

#include "cli/sweep/resume/stored_row.h"

struct correction {
	bool (*may_affect)(const struct stored_row *row);
	const char *cause;
	unsigned int model_version; /* the first that has it */
};

/* The first that @row may need, or NULL if its result stands. */
const struct correction *correction_of(const struct stored_row *row);

#endif /* CLI_SWEEP_RESUME_CORRECTIONS_H */
