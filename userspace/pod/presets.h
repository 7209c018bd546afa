/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The files in userspace/presets/, which the build turns into this table. */
#ifndef POD_PRESETS_H
#define POD_PRESETS_H

struct preset {
	const char *name;
	const char *text;
};

/* Ends with a NULL name. */
extern const struct preset presets[];

#endif /* POD_PRESETS_H */
