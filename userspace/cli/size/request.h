/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The options of linkmmu size. */
#ifndef CLI_SIZE_REQUEST_H
#define CLI_SIZE_REQUEST_H

#include "cli/options/experiment.h"
#include "experiment/sizing/sizing.h"

#define MAX_PAGE_SIZES 19 /* from 4K to 1G */

struct size_request {
	struct sizing_request sizing;
	bool names_network;
	uint64_t page_sizes[MAX_PAGE_SIZES];
	uint32_t nr_page_sizes; /* 0 for that of the settings */
	bool details;
};

extern const struct syntax size_syntax;

/* Keys that are held at a value get it in options->settings. */
int size_read_request(struct options *options, struct size_request *request, struct error *error);

/* Gives the Link MMUs that are sized the page size of that index. */
int size_set_page(const struct size_request *request, uint32_t index, struct settings *settings,
		  struct error *error);

#endif /* CLI_SIZE_REQUEST_H */
