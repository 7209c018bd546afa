/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The version of everything that the command writes for programs, as JSON or CSV. */
#ifndef UTIL_FORMAT_VERSION_H
#define UTIL_FORMAT_VERSION_H

#include <stdint.h>

#include "util/error.h"

/* Raised only when a field changes its meaning or goes; new fields leave it alone. */
#define FORMAT_VERSION 1

/*
 * Raised in each release that corrects results; a result without it is of version 1.
 * cli/sweep/resume/corrections.c says which results each version has corrected.
 */
#define MODEL_VERSION 2

/* Refuses one that this release cannot read. */
int check_format_version(uint64_t version, struct error *error);

#endif /* UTIL_FORMAT_VERSION_H */
