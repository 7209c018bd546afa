/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Only the command prints. Everything below it returns -1 and describes the
 * failure in a struct error, so that one failed run does not end the others.
 */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_BAD_INPUT = 2,
};

struct error {
	enum exit_status status;
	char message[1024];
};

PRINTF_LIKE(3, 4)
void error_set(struct error *error, enum exit_status status, const char *format, ...);

/* Puts "CONTEXT: " before the message. */
PRINTF_LIKE(2, 3) void error_prefix(struct error *error, const char *format, ...);

/* Macros, so that compilers and checkers see the -1. */
#define error_bad_input(error, ...) (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), -1)
#define error_failed(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), -1)
#define error_context(error, ...) (error_prefix(error, __VA_ARGS__), -1)
#define error_no_memory(error) error_failed(error, "out of memory")

/* For builders whose calls keep their @first failure, to be checked once. Returns -1 or 0. */
static inline int error_pass_on(const struct error *first, struct error *error)
{
	if (!first->status)
		return 0;
	*error = *first;
	return -1;
}

#endif /* UTIL_ERROR_H */
