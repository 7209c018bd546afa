// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/trace.h"

static int add_row(struct trace *trace, const struct csv *csv, const struct linkmmu_config *config,
		   struct error *error)
{
	struct trace_row row;

	if (row_parse(&row, csv, config, error))
		return -1;

	trace->nr_rows++;
	trace->nr_requests += op_is_request(row.op) ? row.count : 0;
	trace->has_maps |= row.op == TRACE_OP_MAP;
	trace->has_data |= row.has_data;
	if (trace->nr_requests > TRACE_MAX_REQUESTS)
		return error_bad_input(error, "over the limit of %u requests", TRACE_MAX_REQUESTS);
	return spool_write(&trace->rows, &row, error);
}

int trace_read(struct trace *trace, const char *path, const struct linkmmu_config *config,
	       struct error *error)
{
	struct csv csv;
	int more;

	*trace = (struct trace){
		.name = input_name(path),
		.rows.record_size = sizeof(struct trace_row),
	};
	if (csv_open(&csv, path, &trace_format, error))
		return error_context(error, "%s", trace->name);

	do {
		more = csv_next(&csv, error);
		if (more > 0 && add_row(trace, &csv, config, error))
			more = error_context(error, "line %u", csv.file.line_number);
	} while (more > 0);

	csv_close(&csv);
	if (!more)
		return 0;
	trace_free(trace);
	return error_context(error, "%s", trace->name);
}

void trace_free(struct trace *trace)
{
	spool_free(&trace->rows);
}
