/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Which values the keys may have. A Link MMU has its own defaults and rules, which are asked of it
 * and never repeated here.
 */
#ifndef CONFIG_RULES_H
#define CONFIG_RULES_H

#include "config/settings.h"

/* The Link MMU's own defaults, and zero for all else. */
int settings_of_link_mmu(struct settings *settings, struct error *error);

/* Changes nothing if it fails. */
int settings_set(struct settings *settings, const char *name, const char *value,
		 struct error *error);

/* Checks the keys against each other. A run relies on it. */
int settings_check(const struct settings *settings, struct error *error);

/* Configures one Link MMU and labels it @gpu. A refusal names the key and what it may be. */
int settings_apply(const struct settings *settings, struct linkmmu *mmu, uint32_t gpu,
		   struct error *error);

#endif /* CONFIG_RULES_H */
