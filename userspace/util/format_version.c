// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/format_version.h"

#include "util/units.h"

int check_format_version(uint64_t version, struct error *error)
{
	if (!version)
		return error_bad_input(error, "format_version is missing or 0");
	if (version > FORMAT_VERSION)
		return error_bad_input(
			error,
			"format_version is %s, but this linkmmu reads only up to %u; use the later one that wrote it",
			format_count(version).text, FORMAT_VERSION);
	return 0;
}
