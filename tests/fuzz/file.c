// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What holds for every reader of a file. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

static const char *save(const void *bytes, size_t size)
{
	static char path[32];
	static int file;

	if (!path[0]) {
		file = memfd_create("input", 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	}
	require(!ftruncate(file, 0) && pwrite(file, bytes, size, 0) == (ssize_t)size);
	return path;
}

static bool is_plain_text(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (!bytes[i] || bytes[i] == '\r' || bytes[i] > 0x7f)
			return false;
	return size;
}

static const char *save_with_bom_and_crlf(const uint8_t *bytes, size_t size)
{
	char *text = malloc(2 * size + 4), *end = stpcpy(text, "\xef\xbb\xbf");
	const char *path;

	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '\n')
			*end++ = '\r';
		*end++ = bytes[i];
	}
	path = save(text, end - text);
	free(text);
	return path;
}

void fuzz_file(file_reader *reader, const uint8_t *bytes, size_t size)
{
	const char *path = save(bytes, size);
	uint64_t digest = 0, again = 0;
	struct error error = {};

	if (reader(path, &digest, &error)) {
		if (error.status != STATUS_BAD_INPUT)
			finding("refused with status %d: %s", error.status, error.message);
		if (!strstr(error.message, path))
			finding("the refusal does not name the file: %s", error.message);
		return;
	}
	if (reader == fuzz_chakra || !is_plain_text(bytes, size))
		return;
	if (reader(save_with_bom_and_crlf(bytes, size), &again, &error))
		finding("refused only with a BOM and CRLF: %s", error.message);
	if (again != digest)
		finding("it means something else with a BOM and CRLF");
}

void digest_add_text(uint64_t *digest, const char *text)
{
	do
		digest_add(digest, *text);
	while (*text++);
}
