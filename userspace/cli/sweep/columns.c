// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Columns may be added, but never renamed or given another meaning. */
#include "cli/sweep/columns.h"

#include <string.h>

#include "cli/options/workload.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/result/result.h"

/* A spreadsheet would take a cell that starts with one of these for a formula. */
#define FORMULA_STARTS "=+-@ "
/* Any of these might end a cell for some reader. */
#define NEEDS_QUOTES "\",;|# "

#define ASKED(field)                                                 \
	{                                                            \
		.name = field, .path = { field }, .identifies = true \
	}
#define ASKED_LATER(field)                                                                \
	{                                                                                 \
		.name = field, .path = { field }, .identifies = true, .is_optional = true \
	}
#define FIELD(field)                             \
	{                                        \
		.name = field, .path = { field } \
	}
#define OUTCOME(field)                                       \
	{                                                    \
		.name = field, .path = { "outcomes", field } \
	}
#define INNER(object, field)                                        \
	{                                                           \
		.name = object "_" field, .path = { object, field } \
	}
#define WALKS(object)                                                          \
	{                                                                      \
		.name = object "_walk", .path = { object, "outcomes", "walk" } \
	}
#define TRIP(part)                                                    \
	{                                                             \
		.name = part "_ns", .path = { "round_trip_ns", part } \
	}
#define NAMED(column, ...)                              \
	{                                               \
		.name = column, .path = { __VA_ARGS__ } \
	}
#define OF_JOBS(column, ...)                                                    \
	{                                                                       \
		.name = "job_" column, .path = { __VA_ARGS__ }, .of_jobs = true \
	}
#define TAIL(kind, point) NAMED(kind "_" point "_ns", "latency_ns", kind, point)
#define TAIL_OF(object, kind, point) \
	NAMED(object "_" kind "_" point "_ns", object, "latency_ns", kind, point)

/*
 * Fields of sweep_csv: The columns of sweep --csv. A cell is empty if the run has no such field.
 * @format_version, model_version, backend, workload, file, collective, preset, gpus, size,
 *     requested_size, warm, compute_ns, iters, warmup, verified, algo_is_auto, protocol,
 *     exceeds_max_gpus, {file,model,routing}_digest, time_ns, ideal_time_ns, slowdown,
 *     algbw_gb_per_s, busbw_gb_per_s, translation_share, bytes_sent, bytes_translated, requests,
 *     outside_changes: The fields of a run's JSON with the same names.
 * @fitted: The fitted keys, separated by spaces.
 * @algo, root, scale, groups, model, tokens, steps, routing: The options with those names.
 * @moe_compute_replaced: Whether moe was given --compute.
 * @l1_hit, l1_pending, l2_hit, l2_pending, walk: The run's outcomes.
 * @nic_walk: Those of the walks that NICs made.
 * @{serialisation,network,switch_queue,translation,ordered_wait,memory,response}_ns: The parts of
 *     round_trip_ns.
 * @{first,steady}_{time_ns,ideal_time_ns,slowdown,walk}: The same four for the cold iteration, and
 *     for all the others.
 * @{,first_,steady_}{translation,round_trip}_{p50,p99,p999,max}_ns: The tails in latency_ns.
 * @{,first_,steady_}{hit,miss}_cost_ns: The two parts of translation_cost_ns.
 * @warming_{issued,useful,late,wasted,victims}: The fields of warming.
 * @link_replays: That counter.
 * @{exposed,hidden}_communication_ns: Of a traced job's step.
 * @job_{name,time_ns,ideal_time_ns,alone_time_ns,slowdown,walk},
 *     job_{translation,round_trip}_p99_ns: A value for each job of a scenario, in the file's order
 *     and separated by spaces. A space in a name becomes an underscore.
 * @KEY: A column for each key, with a value that --set accepts.
 */
static const struct column fixed_columns[] = {
	FIELD("format_version"),
	ASKED("workload"),
	ASKED("file"),
	FIELD("collective"),
	ASKED("preset"),
	ASKED("gpus"),
	FIELD("size"),
	ASKED("requested_size"),
	ASKED("warm"),
	ASKED("compute_ns"),
	{ "moe_compute_replaced", { "moe", "compute_replaced" }, .identifies = true },
	ASKED("iters"),
	ASKED("warmup"),
	ASKED("verified"),

	FIELD("time_ns"),
	FIELD("ideal_time_ns"),
	FIELD("slowdown"),
	FIELD("algbw_gb_per_s"),
	FIELD("busbw_gb_per_s"),
	FIELD("translation_share"),
	FIELD("bytes_sent"),
	FIELD("bytes_translated"),
	FIELD("requests"),
	OUTCOME("l1_hit"),
	OUTCOME("l1_pending"),
	OUTCOME("l2_hit"),
	OUTCOME("l2_pending"),
	OUTCOME("walk"),
	TRIP("serialisation"),
	TRIP("network"),
	TRIP("switch_queue"),
	TRIP("translation"),
	TRIP("ordered_wait"),
	TRIP("memory"),
	TRIP("response"),
	INNER("first", "time_ns"),
	INNER("first", "slowdown"),
	INNER("steady", "time_ns"),
	INNER("steady", "slowdown"),
	INNER("warming", "issued"),
	INNER("warming", "useful"),
	INNER("warming", "late"),
	INNER("warming", "wasted"),
	INNER("warming", "victims"),
	FIELD("outside_changes"),

	FIELD("model_version"),
	ASKED_LATER("file_digest"),
	ASKED_LATER("model_digest"),
	ASKED_LATER("routing_digest"),
	FIELD("exceeds_max_gpus"),
	FIELD("fitted"),
	INNER("first", "ideal_time_ns"),
	WALKS("first"),
	INNER("steady", "ideal_time_ns"),
	WALKS("steady"),

	TAIL("translation", "p50"),
	TAIL("translation", "p99"),
	TAIL("translation", "p999"),
	TAIL("translation", "max"),
	TAIL("round_trip", "p50"),
	TAIL("round_trip", "p99"),
	TAIL("round_trip", "p999"),
	TAIL("round_trip", "max"),
	NAMED("hit_cost_ns", "translation_cost_ns", "hits"),
	NAMED("miss_cost_ns", "translation_cost_ns", "misses"),
	TAIL_OF("first", "translation", "p50"),
	TAIL_OF("first", "translation", "p99"),
	TAIL_OF("first", "translation", "p999"),
	TAIL_OF("first", "translation", "max"),
	TAIL_OF("first", "round_trip", "p50"),
	TAIL_OF("first", "round_trip", "p99"),
	TAIL_OF("first", "round_trip", "p999"),
	TAIL_OF("first", "round_trip", "max"),
	NAMED("first_hit_cost_ns", "first", "translation_cost_ns", "hits"),
	NAMED("first_miss_cost_ns", "first", "translation_cost_ns", "misses"),
	TAIL_OF("steady", "translation", "p50"),
	TAIL_OF("steady", "translation", "p99"),
	TAIL_OF("steady", "translation", "p999"),
	TAIL_OF("steady", "translation", "max"),
	TAIL_OF("steady", "round_trip", "p50"),
	TAIL_OF("steady", "round_trip", "p99"),
	TAIL_OF("steady", "round_trip", "p999"),
	TAIL_OF("steady", "round_trip", "max"),
	NAMED("steady_hit_cost_ns", "steady", "translation_cost_ns", "hits"),
	NAMED("steady_miss_cost_ns", "steady", "translation_cost_ns", "misses"),
	NAMED("link_replays", "counters", "link_replays"),
	NAMED("exposed_communication_ns", "step", "exposed_communication_ns"),
	NAMED("hidden_communication_ns", "step", "hidden_communication_ns"),
	ASKED_LATER("algo_is_auto"),
	FIELD("protocol"),
	NAMED("nic_walk", "link_mmus", "nic", "outcomes", "walk"),

	OF_JOBS("name", "name"),
	OF_JOBS("time_ns", "time_ns"),
	OF_JOBS("ideal_time_ns", "ideal_time_ns"),
	OF_JOBS("alone_time_ns", "alone_time_ns"),
	OF_JOBS("slowdown", "slowdown"),
	OF_JOBS("walk", "outcomes", "walk"),
	OF_JOBS("translation_p99_ns", "latency_ns", "translation", "p99"),
	OF_JOBS("round_trip_p99_ns", "latency_ns", "round_trip", "p99"),
};

/* --gpus and --size are among the fixed ones. */
_Static_assert(ARRAY_SIZE(fixed_columns) + WORKLOAD_OPTIONS - 2 + MAX_KEYS < CSV_MAX_COLUMNS,
	       "raise CSV_MAX_COLUMNS");

static void add_column(struct columns *columns, struct column column)
{
	columns->items[columns->count++] = column;
}

bool columns_are_lacking(const struct columns *columns)
{
	return memchr(columns->lacks, true, sizeof(columns->lacks));
}

void columns_use_all(struct columns *columns)
{
	columns->width = columns->count;
	for (unsigned int i = 0; i < columns->count; i++) {
		columns->order[i] = (int)i;
		columns->lacks[i] = false;
	}
}

void columns_init(struct columns *columns)
{
	*columns = (struct columns){ .separator = ',' };
	for (size_t i = 0; i < ARRAY_SIZE(fixed_columns); i++)
		add_column(columns, fixed_columns[i]);
	for (size_t i = 0; i < WORKLOAD_OPTIONS; i++) {
		const struct command_option *option = &experiment_options[i];

		if (i != OPTION_GPUS && i != OPTION_SIZE && !option_chooses_workload(i))
			add_column(columns, (struct column){ .name = option->name + strlen("--"),
							     .identifies = true,
							     .option = option });
	}
	for (const struct key *key = keys; key < keys + nr_keys; key++)
		add_column(columns, (struct column){ .name = key->name,
						     .path = { "config", key->name },
						     .identifies = true,
						     .key = key });
	/* A word comes last, since a number would not show that it was cut short. */
	add_column(columns, (struct column)FIELD("backend"));
	columns_use_all(columns);
}

const json_t *column_value(const struct column *column, const json_t *row)
{
	if (column->option)
		return result_json_option(row, column->option - experiment_options);
	for (size_t i = 0; i < ARRAY_SIZE(column->path) && column->path[i]; i++)
		row = json_object_get(row, column->path[i]);
	return row;
}

/* Of a string, or of an array of them with spaces between. */
static char *inert_text(const json_t *value)
{
	const char *text = json_string_value(value) ?: "";
	char *cell = NULL;
	size_t length;
	FILE *stream = open_memstream(&cell, &length);

	if (!stream)
		return NULL;
	if (*text && strchr(FORMULA_STARTS, *text))
		fputc('\'', stream);
	print_text(stream, text);
	for (size_t i = 0; i < json_array_size(value); i++) {
		fputs(i ? " " : "", stream);
		print_text(stream, json_string_value(json_array_get(value, i)) ?: "");
	}
	if (!fclose(stream))
		return cell;
	free(cell);
	return NULL;
}

char *cell_text(const json_t *value)
{
	char *text, *point;

	if (!value || json_is_null(value))
		return strdup("");
	if (json_is_string(value) || json_is_array(value))
		return inert_text(value);
	text = json_line(value);
	point = text ? strchr(text, '.') : NULL;
	if (point && !strcmp(point, ".0"))
		*point = '\0';
	return text;
}

/* With spaces between them, and so none in a name. */
static char *jobs_text(const struct column *column, const json_t *row)
{
	const json_t *jobs = json_object_get(row, "jobs");
	json_t *texts = json_array();
	char *cell;

	for (size_t i = 0; i < json_array_size(jobs); i++) {
		cell = cell_text(column_value(column, json_array_get(jobs, i)));
		for (char *space = cell; space && (space = strchr(space, ' '));)
			*space = '_';
		texts = json_with_item(texts, cell ? json_string(cell) : NULL);
		free(cell);
	}
	cell = texts ? cell_text(texts) : NULL;
	json_decref(texts);
	return cell;
}

static void print_cell(FILE *stream, const char *text)
{
	if (!strpbrk(text, NEEDS_QUOTES)) {
		fputs(text, stream);
		return;
	}
	fputc('"', stream);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', stream);
		fputc(*text, stream);
	}
	fputc('"', stream);
}

void csv_print_cells(FILE *stream, const struct columns *columns, const char *const *cells)
{
	for (unsigned int i = 0; i < columns->width; i++) {
		if (i)
			fputc(columns->separator, stream);
		if (columns->order[i] >= 0)
			print_cell(stream, cells[columns->order[i]]);
	}
}

void csv_print_header(FILE *stream, const struct columns *columns)
{
	const char *names[CSV_MAX_COLUMNS] = {};

	for (unsigned int i = 0; i < columns->count; i++)
		names[i] = columns->items[i].name;
	csv_print_cells(stream, columns, names);
}

int cells_init(struct cells *cells, const struct columns *columns, const json_t *row,
	       struct error *error)
{
	*cells = (struct cells){};
	for (unsigned int i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];

		cells->texts[i] = column->of_jobs ? jobs_text(column, row) :
						    cell_text(column_value(column, row));
		if (!cells->texts[i]) {
			cells_free(cells);
			return error_no_memory(error);
		}
	}
	return 0;
}

void cells_free(struct cells *cells)
{
	for (size_t i = 0; i < ARRAY_SIZE(cells->texts); i++)
		free((char *)cells->texts[i]);
}
