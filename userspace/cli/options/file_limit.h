/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef CLI_OPTIONS_FILE_LIMIT_H
#define CLI_OPTIONS_FILE_LIMIT_H

#include "util/error.h"

/* Raises the open-file limit so that the device can be opened once for each GPU. */
int raise_file_limit(unsigned int gpus, struct error *error);

#endif /* CLI_OPTIONS_FILE_LIMIT_H */
