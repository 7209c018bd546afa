// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/units_table.h"

#include "util/macros.h"

const struct unit size_units[] = {
	{ 1, { "", "B" } },
	{ 1ULL << 10, { "K", "KB", "KiB", "Ki" } },
	{ 1ULL << 20, { "M", "MB", "MiB", "Mi" } },
	{ 1ULL << 30, { "G", "GB", "GiB", "Gi" } },
	{ 1ULL << 40, { "T", "TB", "TiB", "Ti" } },
	{ 1ULL << 50, { "P", "PB", "PiB", "Pi" } },
	{},
};

const struct unit time_units[] = {
	{ 1, { "ps" } },
	{ PS_PER_NS, { "ns" } },
	{ PS_PER_NS * 1000, { "us", "\u00b5s", "\u03bcs" } },
	{ PS_PER_SECOND / 1000, { "ms" } },
	{ PS_PER_SECOND, { "s" } },
	{},
};

/* Bits come first, so that a rate is printed in bytes. */
const struct unit rate_units[] = {
	{ 1000000 / 8, { "Mbps", "Mb/s", "Mbit/s", "mbps" } },
	{ 1000000000 / 8, { "Gbps", "Gb/s", "Gbit/s", "gbps" } },
	{ 1000000000000 / 8, { "Tbps", "Tb/s", "Tbit/s", "tbps" } },
	{ 1, { "B/s" } },
	{ 1000, { "kB/s", "KB/s" } },
	{ 1000000, { "MB/s", "MBps" } },
	{ 1000000000, { "GB/s", "GBps" } },
	{ 1000000000000, { "TB/s", "TBps" } },
	{},
};
