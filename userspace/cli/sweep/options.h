/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The options of 'linkmmu sweep', after those that say what to run. */
#ifndef CLI_SWEEP_OPTIONS_H
#define CLI_SWEEP_OPTIONS_H

#include "cli/options/experiment.h"

enum sweep_option {
	OPTION_CSV = EXPERIMENT_OPTIONS,
	OPTION_OUTPUT,
	OPTION_RESUME,
	OPTION_SHARD,
	OPTION_COLUMNS,

	/* Those of nccl-tests. */
	OPTION_MINBYTES,
	OPTION_MAXBYTES,
	OPTION_STEPFACTOR,
	OPTION_STEPBYTES,
	OPTION_NGPUS,
	OPTION_WARMUP_ITERS,
	OPTION_CHECK,
	OPTION_DATATYPE,
	SWEEP_OPTIONS,
};

#endif /* CLI_SWEEP_OPTIONS_H */
