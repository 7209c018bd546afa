// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/output/output.h"
#include "genl/client.h"
#include "util/macros.h"
#include "util/suggest.h"

static const char *remedy(int cause)
{
	switch (cause) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "the module is not loaded: " LOAD_REMEDY "; or use --backend local";
	case EACCES:
	case EPERM:
		return "join the group linkmmu ('sudo usermod -aG linkmmu $USER', then log in again), run as root with sudo, or use --backend local";
	default:
		return "--backend local works without it";
	}
}

static int check_device(struct error *error)
{
	struct linkmmu *mmu = NULL;
	int cause = -linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu);

	linkmmu_close(mmu);
	if (!cause)
		return 0;
	/* Like any other file that is asked for and is not there, it is the user's slip. */
	error_set(error, cause == ENOENT ? STATUS_BAD_INPUT : STATUS_FAILED,
		  "cannot open " LINKMMU_DEVICE ": %s; %s", linkmmu_open_error_text(-cause),
		  remedy(cause));
	return -1;
}

int options_backend(const struct options *options, enum linkmmu_backend *backend,
		    struct error *error)
{
	const char *const names[] = {
		[LINKMMU_BACKEND_KERNEL] = linkmmu_backend_name(LINKMMU_BACKEND_KERNEL),
		[LINKMMU_BACKEND_LOCAL] = linkmmu_backend_name(LINKMMU_BACKEND_LOCAL),
	};
	int chosen = LINKMMU_BACKEND_KERNEL;
	struct stat device;

	if (options->backend) {
		chosen = choose_word(options->backend, names, ARRAY_SIZE(names), "backend", error);
		if (chosen < 0)
			return -1;
	} else if (lstat(LINKMMU_DEVICE, &device) && errno == ENOENT) {
		print_note("there is no " LINKMMU_DEVICE ", so the local backend is used");
		chosen = LINKMMU_BACKEND_LOCAL;
	}
	*backend = chosen;
	return chosen == LINKMMU_BACKEND_KERNEL ? check_device(error) : 0;
}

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

int backend_make_room(enum linkmmu_backend backend, uint32_t link_mmus, struct error *error)
{
	struct rlimit old, raised;
	unsigned int needed;

	if (backend != LINKMMU_BACKEND_KERNEL)
		return 0;
	needed = limit_for(link_mmus + SPARE_FILES);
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
		"%u Link MMUs need an open-file limit of %u, but the hard limit is %llu; have root raise it ('ulimit -Hn', or nofile in limits.conf), or use --backend local",
		link_mmus, needed, (unsigned long long)old.rlim_max);
}
