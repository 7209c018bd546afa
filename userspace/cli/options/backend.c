// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which backend a command uses, and what the user can do if it does not open. */
#include <errno.h>
#include <sys/stat.h>

#include "cli/options/options.h"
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
