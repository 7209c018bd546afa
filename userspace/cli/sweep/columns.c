// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Columns may be added, but never renamed or given another meaning. */
#include "cli/sweep/columns.h"

#include <string.h>

#include <csv.h>

#include "cli/options/experiment.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "workloads/scenario/scenario.h"

/* A spreadsheet would take a cell that starts with one of these for a formula. */
#define FORMULA_STARTS "=+-@ "
/* Any of these might end a cell for some reader. */
#define NEEDS_QUOTES "\",;|# "

/* clang-format off */
#define COLUMN(column, ...) { .name = column, __VA_ARGS__ }
/* clang-format on */

/* A path that leads through a list gives a cell with all its items, and spaces between them. */
static const struct column fixed_columns[] = {
	COLUMN("format_version"),
	COLUMN("workload", .role = COLUMN_ASKED),
	COLUMN("file", .role = COLUMN_ASKED),
	COLUMN("collective"),
	COLUMN("preset", .role = COLUMN_ASKED),
	COLUMN("gpus", .role = COLUMN_ASKED),
	COLUMN("size"),
	COLUMN("requested_size", .role = COLUMN_ASKED),
	COLUMN("warm", .role = COLUMN_ASKED),
	COLUMN("compute_ns", .role = COLUMN_ASKED),
	COLUMN("moe_compute_replaced", "moe.compute_replaced", .role = COLUMN_ASKED),
	COLUMN("iters", .role = COLUMN_ASKED),
	COLUMN("warmup", .role = COLUMN_ASKED),
	COLUMN("verified", .role = COLUMN_ASKED),

	COLUMN("time_ns"),
	COLUMN("ideal_time_ns"),
	COLUMN("slowdown"),
	COLUMN("algbw_gb_per_s"),
	COLUMN("busbw_gb_per_s"),
	COLUMN("translation_share"),
	COLUMN("bytes_sent"),
	COLUMN("bytes_translated"),
	COLUMN("requests"),
	COLUMN("l1_hit", "outcomes.l1_hit"),
	COLUMN("l1_pending", "outcomes.l1_pending"),
	COLUMN("l2_hit", "outcomes.l2_hit"),
	COLUMN("l2_pending", "outcomes.l2_pending"),
	COLUMN("walk", "outcomes.walk"),
	COLUMN("serialisation_ns", "round_trip_ns.serialisation"),
	COLUMN("network_ns", "round_trip_ns.network"),
	COLUMN("switch_queue_ns", "round_trip_ns.switch_queue"),
	COLUMN("translation_ns", "round_trip_ns.translation"),
	COLUMN("ordered_wait_ns", "round_trip_ns.ordered_wait"),
	COLUMN("memory_ns", "round_trip_ns.memory"),
	COLUMN("response_ns", "round_trip_ns.response"),
	COLUMN("first_time_ns", "first.time_ns"),
	COLUMN("first_slowdown", "first.slowdown"),
	COLUMN("steady_time_ns", "steady.time_ns"),
	COLUMN("steady_slowdown", "steady.slowdown"),
	COLUMN("warming_issued", "warming.issued"),
	COLUMN("warming_useful", "warming.useful"),
	COLUMN("warming_late", "warming.late"),
	COLUMN("warming_wasted", "warming.wasted"),
	COLUMN("warming_victims", "warming.victims"),
	COLUMN("outside_changes"),

	COLUMN("model_version"),
	COLUMN("file_digest", .role = COLUMN_ASKED_LATER),
	COLUMN("model_digest", .role = COLUMN_ASKED_LATER),
	COLUMN("routing_digest", .role = COLUMN_ASKED_LATER),
	COLUMN("exceeds_max_gpus"),
	COLUMN("fitted"),
	COLUMN("first_ideal_time_ns", "first.ideal_time_ns"),
	COLUMN("first_walk", "first.outcomes.walk"),
	COLUMN("steady_ideal_time_ns", "steady.ideal_time_ns"),
	COLUMN("steady_walk", "steady.outcomes.walk"),

	COLUMN("translation_p50_ns", "latency_ns.translation.p50"),
	COLUMN("translation_p99_ns", "latency_ns.translation.p99"),
	COLUMN("translation_p999_ns", "latency_ns.translation.p999"),
	COLUMN("translation_max_ns", "latency_ns.translation.max"),
	COLUMN("round_trip_p50_ns", "latency_ns.round_trip.p50"),
	COLUMN("round_trip_p99_ns", "latency_ns.round_trip.p99"),
	COLUMN("round_trip_p999_ns", "latency_ns.round_trip.p999"),
	COLUMN("round_trip_max_ns", "latency_ns.round_trip.max"),
	COLUMN("hit_cost_ns", "translation_cost_ns.hits"),
	COLUMN("miss_cost_ns", "translation_cost_ns.misses"),
	COLUMN("first_translation_p50_ns", "first.latency_ns.translation.p50"),
	COLUMN("first_translation_p99_ns", "first.latency_ns.translation.p99"),
	COLUMN("first_translation_p999_ns", "first.latency_ns.translation.p999"),
	COLUMN("first_translation_max_ns", "first.latency_ns.translation.max"),
	COLUMN("first_round_trip_p50_ns", "first.latency_ns.round_trip.p50"),
	COLUMN("first_round_trip_p99_ns", "first.latency_ns.round_trip.p99"),
	COLUMN("first_round_trip_p999_ns", "first.latency_ns.round_trip.p999"),
	COLUMN("first_round_trip_max_ns", "first.latency_ns.round_trip.max"),
	COLUMN("first_hit_cost_ns", "first.translation_cost_ns.hits"),
	COLUMN("first_miss_cost_ns", "first.translation_cost_ns.misses"),
	COLUMN("steady_translation_p50_ns", "steady.latency_ns.translation.p50"),
	COLUMN("steady_translation_p99_ns", "steady.latency_ns.translation.p99"),
	COLUMN("steady_translation_p999_ns", "steady.latency_ns.translation.p999"),
	COLUMN("steady_translation_max_ns", "steady.latency_ns.translation.max"),
	COLUMN("steady_round_trip_p50_ns", "steady.latency_ns.round_trip.p50"),
	COLUMN("steady_round_trip_p99_ns", "steady.latency_ns.round_trip.p99"),
	COLUMN("steady_round_trip_p999_ns", "steady.latency_ns.round_trip.p999"),
	COLUMN("steady_round_trip_max_ns", "steady.latency_ns.round_trip.max"),
	COLUMN("steady_hit_cost_ns", "steady.translation_cost_ns.hits"),
	COLUMN("steady_miss_cost_ns", "steady.translation_cost_ns.misses"),
	COLUMN("link_replays", "counters.link_replays"),
	COLUMN("exposed_communication_ns", "step.exposed_communication_ns"),
	COLUMN("hidden_communication_ns", "step.hidden_communication_ns"),
	COLUMN("algo_is_auto", .role = COLUMN_ASKED_LATER),
	COLUMN("protocol"),
	COLUMN("nic_walk", "link_mmus.nic.outcomes.walk"),
	COLUMN("approximate"),

	COLUMN("job_name", "jobs.name"),
	COLUMN("job_time_ns", "jobs.time_ns"),
	COLUMN("job_ideal_time_ns", "jobs.ideal_time_ns"),
	COLUMN("job_alone_time_ns", "jobs.alone_time_ns"),
	COLUMN("job_slowdown", "jobs.slowdown"),
	COLUMN("job_walk", "jobs.outcomes.walk"),
	COLUMN("job_translation_p99_ns", "jobs.latency_ns.translation.p99"),
	COLUMN("job_round_trip_p99_ns", "jobs.latency_ns.round_trip.p99"),
};

/* Each option of a workload has a column. These are not under their own names in the JSON. */
static const char *const option_fields[WORKLOAD_OPTIONS] = {
	[OPTION_MODEL] = "moe.model.file",
	[OPTION_TOKENS] = "moe.tokens",
	[OPTION_STEPS] = "moe.steps",
	[OPTION_ROUTING] = "moe.routing.kind",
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
							     .field = option_fields[i],
							     .role = COLUMN_ASKED_LATER,
							     .option = option });
	}
	for (const struct key *key = keys; key < keys + nr_keys; key++)
		add_column(columns, (struct column){ .name = key->name,
						     .role = COLUMN_ASKED_LATER,
						     .key = key });
	/* A word comes last, since a number would not show that it was cut short. */
	add_column(columns, (struct column){ .name = "backend" });
	columns_use_all(columns);
}

void columns_list(void)
{
	struct columns columns;

	columns_init(&columns);
	for (unsigned int i = 0; i < columns.count; i++) {
		const struct column *column = &columns.items[i];

		printf("%-28s %s%s\n", column->name, column->key ? "config." : "",
		       column->field ?: column->name);
	}
}

void cell_print_text(FILE *stream, const char *text)
{
	if (*text && strchr(FORMULA_STARTS, *text))
		fputc('\'', stream);
	print_text(stream, text);
}

/* Goes down @path to its end or to a list, and leaves the rest in it. */
static const json_t *follow(const json_t *value, const char **path)
{
	while (**path && !json_is_array(value)) {
		size_t length = strcspn(*path, ".");

		value = json_object_get(value, strndupa(*path, length));
		*path += length + ((*path)[length] == '.');
	}
	return value;
}

static void print_value(FILE *stream, const json_t *value)
{
	char number[32] = "", *point;

	if (json_is_string(value)) {
		cell_print_text(stream, json_string_value(value));
	} else if (json_is_number(value) || json_is_boolean(value)) {
		json_dumpb(value, number, sizeof(number) - 1, JSON_LINE_FLAGS);
		point = strchr(number, '.');
		if (point && !strcmp(point, ".0"))
			*point = '\0';
		fputs(number, stream);
	}
}

/* Spaces separate the items, so there can be none in a name. */
static void print_item(FILE *stream, const json_t *value)
{
	char name[4 * SCENARIO_MAX_NAME_BYTES + 1];

	if (!json_is_string(value)) {
		print_value(stream, value);
		return;
	}
	snprintf(name, sizeof(name), "%s", json_string_value(value));
	for (char *space = name; (space = strchr(space, ' '));)
		*space = '_';
	cell_print_text(stream, name);
}

static void print_field(FILE *stream, const json_t *run, const char *path)
{
	const json_t *value = follow(run, &path);

	print_value(stream, value);
	for (size_t i = 0; i < json_array_size(value); i++) {
		const char *rest = path;

		fputs(i ? " " : "", stream);
		print_item(stream, follow(json_array_get(value, i), &rest));
	}
}

void cells_pack(FILE *stream, const struct columns *columns, const json_t *run)
{
	const char *path = "moe.routing.file";
	const json_t *routing_file = follow(run, &path);

	for (unsigned int i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];

		if (column->key)
			print_value(stream,
				    json_object_get(json_object_get(run, "config"), column->name));
		else if (column->option == &experiment_options[OPTION_ROUTING] && routing_file)
			print_value(stream, routing_file);
		else
			print_field(stream, run, column->field ?: column->name);
		fputc('\0', stream);
	}
}

void cells_unpack(const char **cells, const struct columns *columns, const char *packed)
{
	for (unsigned int i = 0; i < columns->count; i++, packed += strlen(packed) + 1)
		cells[i] = packed;
}

static void print_cell(FILE *stream, const char *text)
{
	if (strpbrk(text, NEEDS_QUOTES))
		csv_fwrite(stream, text, strlen(text));
	else
		fputs(text, stream);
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
