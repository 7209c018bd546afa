/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Commands that build a workload many times read its files as often. */
#ifndef CLI_OPTIONS_REREAD_H
#define CLI_OPTIONS_REREAD_H

#include "cli/options/options.h"

/* Fails if @path is a pipe or a terminal, which would be empty the second time. */
int check_rereadable(const char *option, const char *path, struct error *error);

/* The same for each file that the workload reads. */
int check_workload_rereadable(const struct options *options, struct error *error);

#endif /* CLI_OPTIONS_REREAD_H */
