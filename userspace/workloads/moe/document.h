/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A file that is read whole, and the JSON in it. No error here names the file. */
#ifndef MOE_DOCUMENT_H
#define MOE_DOCUMENT_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

#include "util/error.h"

#define DOCUMENT_MAX_DEPTH 32
/* jansson takes up to 150 bytes for a value, and twice that for an object or a member. */
#define DOCUMENT_MAX_VALUES 4000000
#define DOCUMENT_MAX_MEMBERS 500000

/* The largest whole number that every JSON reader keeps exact. */
#define DOCUMENT_MAX_WHOLE (1ULL << 53)

struct document {
	char *text; /* without a byte-order mark, with \n for every line ending, and a NUL */
	size_t length;
};

/* "-" is standard input. On success, call document_free(). */
int document_read(struct document *document, const char *path, uint32_t max_bytes,
		  struct error *error);
void document_free(struct document *document);

/* Whether it is meant as JSON, rather than as a table. */
bool document_is_json(const struct document *document);

/* Returns a list of the values at its top: one, or one on each line of a JSON Lines file. */
json_t *document_parse(struct document *document, struct error *error);

/* Finds @name in any letter case. *@member is NULL if it is missing or null. */
int document_member(json_t *object, const char *name, json_t **member, struct error *error);

/* Whether it is a string, and the same word as @word. */
bool document_is_word(const json_t *value, const char *word);

/* 8 and 8.0 are the same. */
int document_whole(const json_t *value, uint64_t least, uint64_t most, uint64_t *number,
		   struct error *error);

#endif /* MOE_DOCUMENT_H */
