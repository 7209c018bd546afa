// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/file.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "util/csv.h"
#include "util/format_version.h"
#include "util/macros.h"
#include "util/suggest.h"
#include "util/text.h"
#include "util/units.h"

#define DEFAULT_REQUEST_BYTES 256
#define MAX_REQUEST_BYTES LINKMMU_PAGE_4K
#define VALUE_BYTES sizeof(uint64_t)

enum column {
	COLUMN_TIME,
	COLUMN_STATION,
	COLUMN_SOURCE,
	COLUMN_OP,
	COLUMN_NPA,
	COLUMN_BYTES,
	COLUMN_COUNT,
	COLUMN_INTERVAL,
	COLUMN_SPA,
	COLUMN_RIGHTS,
	COLUMN_PAGE_SIZE,
	COLUMN_FLAGS,
	COLUMN_VALUE,
	COLUMN_COMPARE,
	COLUMN_VERSION,
	NR_COLUMNS,
};

static const struct csv_column columns[NR_COLUMNS] = {
	[COLUMN_TIME] = { .name = "time_ns" },
	[COLUMN_STATION] = { .name = "station" },
	[COLUMN_SOURCE] = { .name = "source" },
	[COLUMN_OP] = { .name = "op" },
	[COLUMN_NPA] = { .name = "npa" },
	[COLUMN_BYTES] = { .name = "bytes" },
	[COLUMN_COUNT] = { .name = "count" },
	[COLUMN_INTERVAL] = { .name = "interval_ns" },
	[COLUMN_SPA] = { .name = "spa", .sparse = true },
	[COLUMN_RIGHTS] = { .name = "rights", .sparse = true },
	[COLUMN_PAGE_SIZE] = { .name = "page_size", .sparse = true },
	[COLUMN_FLAGS] = { .name = "flags", .sparse = true },
	[COLUMN_VALUE] = { .name = "value", .sparse = true },
	[COLUMN_COMPARE] = { .name = "compare", .sparse = true },
	[COLUMN_VERSION] = { .name = "format_version", .sparse = true },
};

static const struct csv_format format = { columns, NR_COLUMNS, COLUMN_NPA };

enum row_flag {
	FLAG_NO_INVALIDATE = 1 << 0,
	FLAG_REPLACE = 1 << 1,
	FLAG_L2 = 1 << 2,
	FLAG_RETRY = 1 << 3,
};

#define FLAG_SEPARATORS " +|,;"

struct word {
	unsigned int value;
	const char *spellings[7]; /* the first is the one that is printed, and NULL ends them */
};

static const struct word ops[] = {
	{ LINKMMU_OP_WRITE, { "write", "store", "w", "wr", "st" } },
	{ LINKMMU_OP_READ, { "read", "load", "r", "rd", "ld" } },
	{ LINKMMU_OP_FETCH_ADD,
	  { "fetch-add", "atomic", "add", "atomic-add", "fetch-and-add", "faa" } },
	{ LINKMMU_OP_SWAP, { "swap", "atomic-swap", "exchange", "xchg" } },
	{ LINKMMU_OP_COMPARE_SWAP,
	  { "compare-swap", "cas", "compare-and-swap", "atomic-cas", "cmpxchg" } },
	{ LINKMMU_OP_PREFETCH, { "prefetch" } },
	{ REPLAY_OP_MAP, { "map" } },
	{ REPLAY_OP_UNMAP, { "unmap" } },
	{ REPLAY_OP_INVALIDATE, { "invalidate", "inval", "inv" } },
	{ REPLAY_OP_RESET, { "reset" } },
	{ REPLAY_OP_FREE, { "free", "unpin", "release" } },
};

static const struct word flag_words[] = {
	{ FLAG_NO_INVALIDATE, { "no-invalidate" } },
	{ FLAG_REPLACE, { "replace" } },
	{ FLAG_L2, { "l2" } },
	{ FLAG_RETRY, { "retry" } },
};

static int parse_word(const char *text, const struct word *words, size_t count, const char *kind,
		      uint64_t *value, struct error *error)
{
	struct suggestion suggestion;

	for (size_t i = 0; i < count; i++) {
		if (text_is_one_of(text, words[i].spellings)) {
			*value = words[i].value;
			return 0;
		}
	}
	suggestion = (struct suggestion){ .typed = text };
	for (size_t i = 0; i < count; i++)
		suggest_offer(&suggestion, words[i].spellings[0]);
	return error_unknown(error, kind, &suggestion);
}

static int parse_op(const char *text, uint64_t *op, struct error *error)
{
	return parse_word(text, ops, ARRAY_SIZE(ops), "operation", op, error);
}

const char *replay_op_name(unsigned int op)
{
	if (!op_is_request(op))
		for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
			if (ops[i].value == op)
				return ops[i].spellings[0];
	return linkmmu_op_name(op);
}

static int parse_rights(const char *text, uint64_t *rights, struct error *error)
{
	*rights = text_same_word(text, "all") ? LINKMMU_RIGHTS_ALL : 0;
	if (*rights || text_same_word(text, "none"))
		return 0;

	for (const char *letter = text; *letter; letter++) {
		switch (tolower((unsigned char)*letter)) {
		case 'r':
			*rights |= LINKMMU_RIGHT_READ;
			break;
		case 'w':
			*rights |= LINKMMU_RIGHT_WRITE;
			break;
		case 'a':
			*rights |= LINKMMU_RIGHT_ATOMIC;
			break;
		case '-':
			break;
		default:
			return error_bad_input(
				error, "'%.64s' is not all, none, or some of the letters rwa",
				text);
		}
	}
	return 0;
}

static int parse_flags(const char *text, uint64_t *flags, struct error *error)
{
	*flags = 0;
	while (*(text += strspn(text, FLAG_SEPARATORS))) {
		int length = strcspn(text, FLAG_SEPARATORS);
		char name[64];
		uint64_t flag;

		snprintf(name, sizeof(name), "%.*s", length, text);
		if (parse_word(name, flag_words, ARRAY_SIZE(flag_words), "flag", &flag, error))
			return -1;
		*flags |= flag;
		text += length;
	}
	return 0;
}

/* After the first failure the calls below do nothing, so that it is checked for once. */
struct row_parser {
	const char *const *cells;
	const struct linkmmu_config *config;
	struct error *error;
	bool failed;
	unsigned int used; /* a bit for each column that the row's op has a use for */
};

#define fail(parser, ...)                                                          \
	do {                                                                       \
		if (!(parser)->failed)                                             \
			error_set((parser)->error, STATUS_BAD_INPUT, __VA_ARGS__); \
		(parser)->failed = true;                                           \
	} while (0)

static bool given(const struct row_parser *parser, enum column column)
{
	return parser->cells[column] && *parser->cells[column];
}

static uint64_t get(struct row_parser *parser, enum column column, unit_parser *parse,
		    uint64_t fallback)
{
	uint64_t value;

	parser->used |= BIT(column);
	if (parser->failed || !given(parser, column))
		return fallback;
	if (!parse(parser->cells[column], &value, parser->error))
		return value;
	error_prefix(parser->error, "%s", columns[column].name);
	parser->failed = true;
	return fallback;
}

/* The fallback is not held to the range. */
static uint64_t get_between(struct row_parser *parser, enum column column, unit_parser *parse,
			    uint64_t fallback, uint64_t least, uint64_t most)
{
	uint64_t value = get(parser, column, parse, fallback);

	if (!given(parser, column) || (value >= least && value <= most))
		return value;
	fail(parser, "%s: %.64s is out of range; use %" PRIu64 " to %" PRIu64, columns[column].name,
	     parser->cells[column], least, most);
	return fallback;
}

static bool take_word(struct row_parser *parser, enum column column, const char *word)
{
	if (!given(parser, column) || !text_same_word(parser->cells[column], word))
		return false;
	parser->used |= BIT(column);
	return true;
}

static uint64_t get_address(struct row_parser *parser, enum column column, uint64_t fallback)
{
	uint64_t address = get(parser, column, parse_address, fallback);

	if (address >= LINKMMU_WHOLE_SPACE)
		fail(parser, "%s: %.64s has more than %u bits", columns[column].name,
		     parser->cells[column], LINKMMU_ADDRESS_BITS);
	return address;
}

static uint64_t get_npa(struct row_parser *parser)
{
	if (!given(parser, COLUMN_NPA))
		fail(parser, "npa is empty");
	return get_address(parser, COLUMN_NPA, 0);
}

static uint16_t get_source(struct row_parser *parser, uint16_t fallback)
{
	return get_between(parser, COLUMN_SOURCE, parse_count, fallback, 0, LINKMMU_SOURCES - 1);
}

static uint8_t get_flags(struct row_parser *parser, const struct replay_row *row, uint64_t allowed)
{
	uint64_t flags = get(parser, COLUMN_FLAGS, parse_flags, 0);

	if (flags & ~allowed)
		fail(parser, "flags: '%.64s' does not apply to %s", parser->cells[COLUMN_FLAGS],
		     replay_op_name(row->op));
	return (flags & FLAG_NO_INVALIDATE ? LINKMMU_MAP_NO_INVALIDATE : 0) |
	       (flags & FLAG_REPLACE ? LINKMMU_MAP_REPLACE : 0) |
	       (flags & FLAG_RETRY ? LINKMMU_MAP_RETRY : 0) |
	       (flags & FLAG_L2 ? LINKMMU_BURST_SKIP_L1 : 0);
}

static int parse_value(const char *text, uint64_t *value, struct error *error)
{
	if (parse_address(text, value, error))
		return error_bad_input(
			error,
			"'%.64s' is not an unsigned number of 64 bits; write it as 17 or 0x11",
			text);
	return 0;
}

static void parse_data(struct row_parser *parser, struct replay_row *row)
{
	uint64_t bytes = first_request_bytes(row);
	uint64_t most = bytes < VALUE_BYTES ? (1ULL << 8 * bytes) - 1 : UINT64_MAX;

	if (row->op == LINKMMU_OP_READ)
		row->has_data = parser->cells[COLUMN_VALUE] && row->bytes <= VALUE_BYTES;
	if (row->op == LINKMMU_OP_READ || row->op == LINKMMU_OP_PREFETCH)
		return;

	row->has_data = given(parser, COLUMN_VALUE);
	if (row->has_data && row->bytes > VALUE_BYTES)
		fail(parser, "a request with a value has at most %zu bytes, not %" PRIu64,
		     VALUE_BYTES, row->bytes);
	row->value = get_between(parser, COLUMN_VALUE, parse_value, 0, 0, most);

	if (row->op != LINKMMU_OP_COMPARE_SWAP)
		return;
	if (given(parser, COLUMN_COMPARE) != row->has_data)
		fail(parser, "compare-swap takes both value and compare, or neither");
	row->compare = get_between(parser, COLUMN_COMPARE, parse_value, 0, 0, most);
}

static void parse_request(struct row_parser *parser, struct replay_row *row)
{
	bool small = op_is_atomic(row->op) || parser->cells[COLUMN_VALUE];

	row->npa = get_npa(parser);
	row->source = get_source(parser, 0);
	row->flags = get_flags(parser, row, row->op == LINKMMU_OP_PREFETCH ? FLAG_L2 : 0);
	row->bytes = get_between(parser, COLUMN_BYTES, parse_size,
				 small ? VALUE_BYTES : DEFAULT_REQUEST_BYTES, 1, MAX_REQUEST_BYTES);
	row->aligns = !given(parser, COLUMN_BYTES) && !op_is_atomic(row->op);
	row->count = get_between(parser, COLUMN_COUNT, parse_count, 1, 1, REPLAY_MAX_REQUESTS);
	row->interval_ps = get(parser, COLUMN_INTERVAL, parse_ns, 0);
	parse_data(parser, row);

	if (requests_end(row) > LINKMMU_WHOLE_SPACE)
		fail(parser, "the requests leave the %u bits of an NPA", LINKMMU_ADDRESS_BITS);
	if (row->count == 1)
		row->interval_ps = 0;
	else if (row->interval_ps > (LINKMMU_TIME_MAX - row->time_ps) / (row->count - 1))
		fail(parser, "the last request arrives after the latest time, %s ns",
		     format_ns(LINKMMU_TIME_MAX).text);
}

static void parse_range(struct row_parser *parser, struct replay_row *row)
{
	row->page_size = get(parser, COLUMN_PAGE_SIZE, parse_size, parser->config->page_size);
	if (row->page_size < LINKMMU_PAGE_4K || row->page_size > LINKMMU_PAGE_1G ||
	    row->page_size & (row->page_size - 1))
		fail(parser, "page_size: %.64s is not a power of two from 4K to 1G",
		     parser->cells[COLUMN_PAGE_SIZE]);

	/* The other of the two cells is left unused, and so has to be empty or 0. */
	if (row->op != REPLAY_OP_MAP &&
	    (take_word(parser, COLUMN_NPA, "all") || take_word(parser, COLUMN_BYTES, "all"))) {
		row->bytes = LINKMMU_WHOLE_SPACE;
		return;
	}
	row->npa = get_npa(parser);
	row->bytes = get_between(parser, COLUMN_BYTES, parse_size, 0, 1, LINKMMU_WHOLE_SPACE);
}

/* As in a map, the SPA is the NPA unless it is given. */
static void parse_spas(struct row_parser *parser, struct replay_row *row)
{
	row->npa = given(parser, COLUMN_SPA) ? get_address(parser, COLUMN_NPA, 0) : get_npa(parser);
	row->spa = get_address(parser, COLUMN_SPA, row->npa);
	row->bytes = get_between(parser, COLUMN_BYTES, parse_size, parser->config->page_size, 1,
				 LINKMMU_WHOLE_SPACE);
}

static void parse_table_op(struct row_parser *parser, struct replay_row *row)
{
	row->count = get_between(parser, COLUMN_COUNT, parse_count, 1, 0, 1);
	row->source = LINKMMU_ANY_SOURCE;
	if (!take_word(parser, COLUMN_SOURCE, "any"))
		row->source = get_source(parser, LINKMMU_ANY_SOURCE);
	if (row->op == REPLAY_OP_FREE)
		parse_spas(parser, row);
	else if (row->op != REPLAY_OP_RESET)
		parse_range(parser, row);

	if (row->op == REPLAY_OP_UNMAP)
		row->flags = get_flags(parser, row, FLAG_NO_INVALIDATE);
	if (row->op != REPLAY_OP_MAP)
		return;

	row->flags = get_flags(parser, row, FLAG_NO_INVALIDATE | FLAG_REPLACE | FLAG_RETRY);
	row->spa = get_address(parser, COLUMN_SPA, row->npa);
	row->rights = get(parser, COLUMN_RIGHTS, parse_rights, LINKMMU_RIGHTS_ALL);
}

/* Programs fill the cells that they have no use for with 0. Anything else was meant to act. */
static void check_unused(struct row_parser *parser, const struct replay_row *row)
{
	for (enum column column = 0; column < NR_COLUMNS; column++) {
		const char *text = parser->cells[column];

		if (!(parser->used & BIT(column)) && given(parser, column) && strcmp(text, "0") &&
		    strcasecmp(text, "0x0"))
			fail(parser, "%s: '%.64s' has no meaning in this %s row",
			     columns[column].name, text, replay_op_name(row->op));
	}
}

static int parse_row(struct replay_row *row, const struct csv *csv,
		     const struct linkmmu_config *config, struct error *error)
{
	struct row_parser parser = { .cells = csv->cells, .config = config, .error = error };

	if (check_format_version(get(&parser, COLUMN_VERSION, parse_count, 1), error))
		return -1;
	*row = (struct replay_row){ .line = csv->file.line_number };
	row->op = get(&parser, COLUMN_OP, parse_op, LINKMMU_OP_WRITE);
	row->station = get_between(&parser, COLUMN_STATION, parse_count, 0, 0,
				   config->stations - 1);
	row->timed = given(&parser, COLUMN_TIME);
	row->time_ps = get(&parser, COLUMN_TIME, parse_ns, 0);
	if (row->time_ps > LINKMMU_TIME_MAX)
		fail(&parser, "time_ns: the latest time is %s", format_ns(LINKMMU_TIME_MAX).text);

	if (op_is_request(row->op))
		parse_request(&parser, row);
	else
		parse_table_op(&parser, row);
	check_unused(&parser, row);
	return parser.failed ? -1 : 0;
}

static int add_row(struct replay_file *file, const struct csv *csv,
		   const struct linkmmu_config *config, struct error *error)
{
	struct replay_row row;

	if (parse_row(&row, csv, config, error))
		return -1;

	file->nr_requests += op_is_request(row.op) ? row.count : 0;
	file->has_maps |= row.op == REPLAY_OP_MAP;
	file->has_data |= row.has_data;
	if (file->nr_requests > REPLAY_MAX_REQUESTS)
		return error_bad_input(error, "over the limit of %u requests", REPLAY_MAX_REQUESTS);
	return spool_write(&file->rows, &row, error);
}

int replay_file_read(struct replay_file *file, const char *path,
		     const struct linkmmu_config *config, struct error *error)
{
	struct csv csv;
	int more;

	*file = (struct replay_file){
		.name = input_name(path),
		.rows.record_size = sizeof(struct replay_row),
	};
	if (csv_open(&csv, path, &format, error))
		return error_context(error, "%s", file->name);

	do {
		more = csv_next(&csv, error);
		if (more > 0 && add_row(file, &csv, config, error))
			more = error_context(error, "line %u", csv.file.line_number);
	} while (more > 0);

	csv_close(&csv);
	if (!more)
		return 0;
	replay_file_free(file);
	return error_context(error, "%s", file->name);
}

void replay_file_free(struct replay_file *file)
{
	spool_free(&file->rows);
}
