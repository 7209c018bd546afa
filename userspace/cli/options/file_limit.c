// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options/file_limit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "util/macros.h"

/* For files that are open for a moment, such as those in /proc. */
#define SPARE_FILES 4

/* The limit bounds a descriptor's number, so those that were inherited count. */
static unsigned int limit_for(unsigned int files)
{
	int descriptor = 0;

	for (; files; descriptor++)
		files -= fcntl(descriptor, F_GETFD) < 0;
	return descriptor;
}

int raise_file_limit(unsigned int gpus, struct error *error)
{
	unsigned int needed = limit_for(gpus + SPARE_FILES);
	struct rlimit old, raised;

	if (getrlimit(RLIMIT_NOFILE, &old))
		return error_failed(error, "cannot read the open-file limit: %s", strerror(errno));
	if (old.rlim_cur >= needed)
		return 0;

	raised.rlim_max = max_u64(old.rlim_max, needed);
	raised.rlim_cur = raised.rlim_max;
	if (!setrlimit(RLIMIT_NOFILE, &raised))
		return 0;
	return error_failed(
		error,
		"%u GPUs need an open-file limit of %u, but the hard limit is %llu; have root raise it ('ulimit -Hn', or nofile in limits.conf), or use --backend local",
		gpus, needed, (unsigned long long)old.rlim_max);
}
