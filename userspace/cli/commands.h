/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A command gets the arguments from its own name on, and returns 0 or -1. main()
 * prints the error, exits with its status, and checks that stdout was written.
 */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include <stdbool.h>

#include "util/error.h"

typedef int command_entry(int argc, char **argv, struct error *error);

int command_run(int argc, char **argv, struct error *error);
int command_sweep(int argc, char **argv, struct error *error);
int command_size(int argc, char **argv, struct error *error);
int command_replay(int argc, char **argv, struct error *error);
int command_report(int argc, char **argv, struct error *error);
int command_keys(int argc, char **argv, struct error *error);
int command_presets(int argc, char **argv, struct error *error);
int command_topology(int argc, char **argv, struct error *error);
int command_list(int argc, char **argv, struct error *error);
int command_stats(int argc, char **argv, struct error *error);
int command_tune(int argc, char **argv, struct error *error);
int command_flush(int argc, char **argv, struct error *error);
int command_monitor(int argc, char **argv, struct error *error);

/* Whether the words of 'linkmmu run' have a flag of nccl-tests, which makes them a sweep. */
bool has_nccl_flags(int argc, char **argv);

#endif /* CLI_COMMANDS_H */
