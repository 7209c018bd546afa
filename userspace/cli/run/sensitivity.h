/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* linkmmu run --sensitivity */
#ifndef CLI_RUN_SENSITIVITY_H
#define CLI_RUN_SENSITIVITY_H

#include <jansson.h>

#include "experiment/sensitivity.h"

/* Runs and sorts the alternatives to a finished @experiment. The caller frees the array. */
int sensitivity_run(struct alternatives *alternatives, const struct experiment *experiment,
		    struct error *error);

void sensitivity_print(const struct alternatives *alternatives,
		       const struct experiment *experiment);
json_t *sensitivity_json(const struct alternatives *alternatives,
			 const struct experiment *experiment);

#endif /* CLI_RUN_SENSITIVITY_H */
