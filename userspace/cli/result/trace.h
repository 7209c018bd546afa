/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a trace adds to a result. */
#ifndef CLI_RESULT_TRACE_H
#define CLI_RESULT_TRACE_H

#include <jansson.h>

#include "experiment/experiment.h"
#include "workloads/trace/cost.h"

void trace_print_title(const struct experiment *experiment);

/* Where the step's time goes, the kinds of operation, the costliest, and what was assumed. */
void trace_print_results(const struct experiment *experiment);

/* What was assumed and passed over, for each job that is a trace. */
void trace_print_job_notes(const struct job_list *jobs);

/* As json_with(). Any other workload adds nothing. */
json_t *json_with_trace(json_t *run, const struct experiment *experiment);

/* What was read, which needs no run. */
json_t *json_imported(const struct traced_job *trace);

#endif /* CLI_RESULT_TRACE_H */
