/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Config files: "key = value" lines and [sections]. */
#ifndef CONFIG_FILE_H
#define CONFIG_FILE_H

#include <stdio.h>

#include "config/keys.h"

/* Changes nothing if it fails. */
int settings_read_file(struct settings *settings, const char *path, struct error *error);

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
