/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which backend a command uses, and what the user can do if it does not open. */
#ifndef CLI_OPTIONS_BACKEND_H
#define CLI_OPTIONS_BACKEND_H

#include "cli/options/options.h"

/*
 * Chooses the backend and makes sure that it opens. This may print a note, so call
 * it once the rest of the input is known to be good.
 */
int options_backend(const struct options *options, enum linkmmu_backend *backend,
		    struct error *error);

/* In the kernel each Link MMU is an open file, so this raises the limit on those. */
int backend_make_room(enum linkmmu_backend backend, uint32_t link_mmus, struct error *error);

#endif /* CLI_OPTIONS_BACKEND_H */
