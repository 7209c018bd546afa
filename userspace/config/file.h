/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The reader of config files, for those who want the comments too. */
#ifndef CONFIG_FILE_H
#define CONFIG_FILE_H

#include <stdio.h>

#include "config/keys.h"

/* Gets each key that is set, with the comment on its line, or "". */
typedef int comment_taker(void *context, const struct key *key, const char *comment,
			  struct error *error);

/* Closes @file. @take may be NULL. */
int settings_read_stream(struct settings *settings, FILE *file, const char *name,
			 comment_taker *take, void *context, struct error *error);

/* Returns @line without indent and comment, or NULL if no file of keys has such a line. */
char *config_clean_line(char *line, const char **comment, struct error *error);

/* Takes off the quotes, if @text is in any. */
char *config_unquote(char *text);

#endif /* CONFIG_FILE_H */
