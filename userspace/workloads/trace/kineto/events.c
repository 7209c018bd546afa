// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/trace/kineto/events.h"

#include <inttypes.h>
#include <string.h>

#include <yajl/yajl_parse.h>

#include "util/macros.h"
#include "util/textfile.h"
#include "util/units.h"

#define CHUNK_BYTES (256 << 10)

/* What an object or a list is to us. */
enum scope {
	SCOPE_OTHER,
	SCOPE_FILE,
	SCOPE_TOP,
	SCOPE_EVENTS,
	SCOPE_EVENT,
	SCOPE_ARGS,
	SCOPE_JOB,
	SCOPE_GROUPS,
	SCOPE_GROUP,
	SCOPE_FIELD,
};

#define INNER(outer, text, inner)                                   \
	{                                                           \
		outer, text, sizeof(text) - 1, inner, KINETO_FIELDS \
	}
#define FIELD(outer, text, field)                                 \
	{                                                         \
		outer, text, sizeof(text) - 1, SCOPE_FIELD, field \
	}

/* Their letter case has changed over the years. */
static const struct json_key {
	enum scope outer;
	const char *text;
	size_t length;
	enum scope inner;
	enum kineto_field field;
} json_keys[] = {
	FIELD(SCOPE_EVENT, "ph", FIELD_PHASE),
	FIELD(SCOPE_EVENT, "cat", FIELD_CATEGORY),
	FIELD(SCOPE_EVENT, "name", FIELD_NAME),
	FIELD(SCOPE_EVENT, "pid", FIELD_PID),
	FIELD(SCOPE_EVENT, "tid", FIELD_TID),
	FIELD(SCOPE_EVENT, "ts", FIELD_START),
	FIELD(SCOPE_EVENT, "dur", FIELD_DURATION),
	INNER(SCOPE_EVENT, "args", SCOPE_ARGS),
	FIELD(SCOPE_ARGS, "External id", FIELD_EXTERNAL_ID),
	FIELD(SCOPE_ARGS, "correlation", FIELD_CORRELATION),
	FIELD(SCOPE_ARGS, "stream", FIELD_STREAM),
	FIELD(SCOPE_ARGS, "Input Dims", FIELD_INPUT_DIMS),
	FIELD(SCOPE_ARGS, "Input type", FIELD_INPUT_TYPE),
	FIELD(SCOPE_ARGS, "Collective name", FIELD_COLLECTIVE),
	FIELD(SCOPE_ARGS, "dtype", FIELD_DTYPE),
	FIELD(SCOPE_ARGS, "In msg nelems", FIELD_IN_ELEMENTS),
	FIELD(SCOPE_ARGS, "In msg size", FIELD_IN_ELEMENTS),
	FIELD(SCOPE_ARGS, "Out msg nelems", FIELD_OUT_ELEMENTS),
	FIELD(SCOPE_ARGS, "Out msg size", FIELD_OUT_ELEMENTS),
	FIELD(SCOPE_ARGS, "In split size", FIELD_SPLITS),
	FIELD(SCOPE_ARGS, "Global rank start", FIELD_FIRST_RANK),
	FIELD(SCOPE_ARGS, "Global rank stride", FIELD_RANK_STRIDE),
	FIELD(SCOPE_ARGS, "Rank", FIELD_PEER_PLACE),
	FIELD(SCOPE_ARGS, "Src Rank", FIELD_PEER_RANK),
	FIELD(SCOPE_ARGS, "Dst Rank", FIELD_PEER_RANK),
	FIELD(SCOPE_ARGS, "Process Group Name", FIELD_GROUP_NAME),
	FIELD(SCOPE_ARGS, "Group size", FIELD_GROUP_SIZE),
	FIELD(SCOPE_ARGS, "Process Group Ranks", FIELD_GROUP_RANKS),
	INNER(SCOPE_TOP, "traceEvents", SCOPE_EVENTS),
	INNER(SCOPE_TOP, "distributedInfo", SCOPE_JOB),
	FIELD(SCOPE_JOB, "rank", FIELD_RANK),
	FIELD(SCOPE_JOB, "world_size", FIELD_WORLD),
	INNER(SCOPE_JOB, "pg_config", SCOPE_GROUPS),
	FIELD(SCOPE_GROUP, "pg_name", FIELD_GROUP_NAME),
	FIELD(SCOPE_GROUP, "pg_size", FIELD_GROUP_SIZE),
	FIELD(SCOPE_GROUP, "ranks", FIELD_GROUP_RANKS),
};

struct parser {
	kineto_taker *take;
	void *context;
	struct error *error;
	struct kineto_fields fields;
	enum scope scopes[KINETO_MAX_DEPTH + 1];
	uint32_t depth;
	enum scope next; /* what the last key announced */
	enum kineto_field field;
	uint64_t tokens;
	bool has_events;
};

static void clear(struct parser *parser, enum kineto_field first, enum kineto_field last)
{
	for (enum kineto_field field = first; field <= last; field++)
		parser->fields.texts[field].count = 0;
}

/* These are yajl's callbacks and their helpers, so they return 0 for a failure. */
static int append(struct parser *parser, const void *text, size_t length)
{
	typeof(parser->fields.texts[0]) *field = &parser->fields.texts[parser->field];

	length = min_u64(length, KINETO_MAX_FIELD_BYTES - field->count);
	if (!array_reserve(field, field->count + length + 1))
		return !error_no_memory(parser->error);
	memcpy(field->items + field->count, text, length);
	field->count += length;
	field->items[field->count] = '\0';
	return 1;
}

static int on_number(void *context, const char *text, size_t length)
{
	struct parser *parser = context;

	parser->tokens++;
	if (parser->scopes[parser->depth] == SCOPE_FIELD)
		return append(parser, text, length) && append(parser, ",", 1);
	if (parser->next != SCOPE_FIELD)
		return 1;
	parser->next = SCOPE_OTHER;
	return append(parser, text, length);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
	return on_number(context, (const char *)text, length);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
	struct parser *parser = context;
	enum scope scope = parser->scopes[parser->depth];

	parser->tokens++;
	parser->next = SCOPE_OTHER;
	for (const struct json_key *key = json_keys; key < json_keys + ARRAY_SIZE(json_keys);
	     key++) {
		if (key->length != length || key->outer != scope ||
		    strncasecmp(key->text, (const char *)text, length))
			continue;
		parser->next = key->inner;
		parser->field = key->field;
		if (key->inner == SCOPE_FIELD)
			clear(parser, key->field, key->field);
		break;
	}
	return 1;
}

static enum scope inner_scope(const struct parser *parser, bool is_list)
{
	switch (parser->scopes[parser->depth]) {
	case SCOPE_FILE:
		return is_list ? SCOPE_EVENTS : SCOPE_TOP;
	case SCOPE_EVENTS:
		return is_list ? SCOPE_OTHER : SCOPE_EVENT;
	case SCOPE_GROUPS:
		return is_list ? SCOPE_OTHER : SCOPE_GROUP;
	case SCOPE_FIELD:
		return SCOPE_FIELD;
	default:
		return parser->next;
	}
}

static int enter(struct parser *parser, bool is_list)
{
	enum scope scope = inner_scope(parser, is_list);

	if (parser->depth == KINETO_MAX_DEPTH)
		return !error_bad_input(parser->error, "nested beyond the limit of %u levels",
					KINETO_MAX_DEPTH);
	parser->tokens++;
	parser->scopes[++parser->depth] = scope;
	parser->next = SCOPE_OTHER;
	if (scope == SCOPE_EVENTS && parser->depth > 1)
		parser->has_events = true;
	if (scope == SCOPE_EVENT || scope == SCOPE_GROUP)
		clear(parser, 0, FIELD_GROUP_RANKS);
	return scope != SCOPE_FIELD || append(parser, "[", 1);
}

static int on_object(void *context)
{
	return enter(context, false);
}

static int on_list(void *context)
{
	return enter(context, true);
}

static int hand_over(struct parser *parser, enum kineto_record record)
{
	if (!parser->take(parser->context, record, &parser->fields, parser->error))
		return 1;
	if (record == RECORD_EVENT)
		return !error_context(parser->error, "event %" PRIu64, parser->fields.number);
	return !error_context(parser->error, "distributedInfo");
}

static int on_end(void *context)
{
	struct parser *parser = context;

	parser->next = SCOPE_OTHER;
	switch (parser->scopes[parser->depth--]) {
	case SCOPE_FIELD:
		return append(parser, "]", 1);
	case SCOPE_EVENT:
		parser->has_events |= parser->fields.texts[FIELD_PHASE].count > 0;
		if (!hand_over(parser, RECORD_EVENT))
			return 0;
		parser->fields.number++;
		return 1;
	case SCOPE_JOB:
		return hand_over(parser, RECORD_JOB);
	case SCOPE_GROUP:
		return hand_over(parser, RECORD_GROUP);
	default:
		return 1;
	}
}

static const yajl_callbacks callbacks = {
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_end,
	.yajl_start_array = on_list,
	.yajl_end_array = on_end,
};

static int refuse_syntax(yajl_handle handle, uint64_t chunk_start, struct error *error)
{
	unsigned char *cause = yajl_get_error(handle, 0, NULL, 0);

	if (!cause)
		return error_no_memory(error);
	error_set(error, STATUS_BAD_INPUT, "byte %" PRIu64 ": not valid JSON: %.*s",
		  chunk_start + yajl_get_bytes_consumed(handle), (int)strcspn((char *)cause, "\n"),
		  cause);
	yajl_free_error(handle, cause);
	return -1;
}

static int parse_chunks(struct parser *parser, yajl_handle handle, struct source *source,
			char *chunk, struct error *error)
{
	uint64_t stalled = 0;
	int got;

	/* yajl scans an unfinished token again with each chunk, so long ones need large chunks. */
	while ((got = source_read(source, chunk, CHUNK_BYTES + stalled, error)) > 0) {
		uint64_t start = source->offset - got, tokens = parser->tokens;
		size_t mark = 0;
		yajl_status status;

		chunk[got] = '\0';
		if (!start && textfile_refuse_binary(chunk, error))
			return -1;
		if (!start && !strncmp(chunk, UTF8_BOM, strlen(UTF8_BOM)))
			mark = strlen(UTF8_BOM);
		status = yajl_parse(handle, (unsigned char *)chunk + mark, got - mark);
		if (status != yajl_status_ok)
			return status == yajl_status_error ?
				       refuse_syntax(handle, start + mark, error) :
				       -1;
		stalled = parser->tokens == tokens ? stalled + got : 0;
		if (stalled > KINETO_MAX_TOKEN_BYTES)
			return error_bad_input(error,
					       "byte %" PRIu64 ": a value is over the limit of %s",
					       source->offset - stalled,
					       format_rough_size(KINETO_MAX_TOKEN_BYTES).text);
	}
	if (got < 0)
		return -1;
	if (!source->offset)
		return error_bad_input(error, "the file is empty");
	if (yajl_complete_parse(handle) != yajl_status_ok)
		return error_bad_input(error, "cut off at byte %" PRIu64 ", after %s events",
				       source->offset, format_grouped(parser->fields.number).text);
	return 0;
}

int kineto_parse(const char *path, kineto_taker *take, void *context, bool *has_events,
		 struct error *error)
{
	struct parser parser = { take, context, error, .scopes = { SCOPE_FILE } };
	struct source source;
	yajl_handle handle;
	char *chunk;
	int result;

	if (source_open(&source, path, error))
		return -1;
	chunk = malloc(CHUNK_BYTES + KINETO_MAX_TOKEN_BYTES + 1);
	handle = yajl_alloc(&callbacks, NULL, &parser);
	/* Kineto copies the names of kernels and files as they are, UTF-8 or not. */
	if (chunk && handle && yajl_config(handle, yajl_dont_validate_strings, 1))
		result = parse_chunks(&parser, handle, &source, chunk, error);
	else
		result = error_no_memory(error);
	*has_events = parser.has_events;

	for (enum kineto_field field = 0; field < KINETO_FIELDS; field++)
		array_free(&parser.fields.texts[field]);
	if (handle)
		yajl_free(handle);
	free(chunk);
	source_close(&source);
	return result;
}
