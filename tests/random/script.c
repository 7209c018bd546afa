// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "random/script.h"

#include <stdlib.h>

#include "random/twins.h"

const char *run_script(const uint8_t *bytes, size_t size)
{
	struct dice dice = { .script = bytes, .script_left = size };
	const char *problem = NULL;
	struct twins twins;

	setenv("LINKMMU_TEST_BACKEND", "local", 1);
	twins_open(&twins, 0);
	while (dice.script_left && !problem) {
		/* A batch takes hundreds of rolls, so each call gets only a seed from the bytes. */
		struct dice of_call = { .state = mix(roll(&dice, UINT32_MAX)) };
		enum linkmmu_reason reason;
		struct call call;

		draw_call(&of_call, &twins.state, &call);
		if (one_in(&dice, 3))
			mutate_call(&dice, &twins.state, &call);
		problem = twins_call(&twins, &call, &reason);
	}
	twins_close(&twins);
	return problem;
}
