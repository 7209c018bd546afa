// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_RECORDS 16384

static const char *directory(void)
{
	const char *name = getenv("TMPDIR");

	return name && *name ? name : P_tmpdir;
}

static int file_error(struct error *error)
{
	return error_failed(error, "cannot use a temporary file in %s: %s; TMPDIR names the place",
			    directory(), strerror(errno));
}

static int create_file(struct spool *spool, struct error *error)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/linkmmu-XXXXXX", directory());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return file_error(error);
	unlink(path);
	spool->file = fdopen(fd, "w+");
	if (!spool->file) {
		close(fd);
		return error_no_memory(error);
	}
	return 0;
}

static int empty_buffer(struct spool *spool, struct error *error)
{
	if (!spool->file && create_file(spool, error))
		return -1;
	if (fwrite(spool->buffer, 1, spool->used, spool->file) != spool->used ||
	    fflush(spool->file))
		return file_error(error);
	spool->used = 0;
	return 0;
}

void spool_free(struct spool *spool)
{
	if (spool->file)
		fclose(spool->file);
	free(spool->buffer);
}

int spool_write(struct spool *spool, const void *record, struct error *error)
{
	if (!spool->buffer)
		spool->buffer = calloc(BUFFER_RECORDS, spool->record_size);
	if (!spool->buffer)
		return error_no_memory(error);
	if (spool->used == BUFFER_RECORDS * spool->record_size && empty_buffer(spool, error))
		return -1;
	memcpy(spool->buffer + spool->used, record, spool->record_size);
	spool->used += spool->record_size;
	return 0;
}

int spool_rewind(struct spool *spool, struct error *error)
{
	spool->position = 0;
	if (!spool->file)
		return 0;
	if (empty_buffer(spool, error))
		return -1;
	return fseek(spool->file, 0, SEEK_SET) ? file_error(error) : 0;
}

int spool_read(struct spool *spool, void *record, struct error *error)
{
	if (spool->file) {
		if (fread_unlocked(record, spool->record_size, 1, spool->file))
			return 1;
		return ferror(spool->file) ? file_error(error) : 0;
	}
	if (spool->position == spool->used)
		return 0;
	memcpy(record, spool->buffer + spool->position, spool->record_size);
	spool->position += spool->record_size;
	return 1;
}
