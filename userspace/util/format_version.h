/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The version of everything that the command writes for programs: JSON, CSV and traces. */
#ifndef UTIL_FORMAT_VERSION_H
#define UTIL_FORMAT_VERSION_H

#include <stdint.h>

#include "util/error.h"

/* Raised only when a field changes its meaning or goes; new fields leave it alone. */
#define FORMAT_VERSION 1

/* Refuses one that this release cannot read. */
int check_format_version(uint64_t version, struct error *error);

#endif /* UTIL_FORMAT_VERSION_H */
