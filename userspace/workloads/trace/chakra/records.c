// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/trace/chakra/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/units.h"

#define VARINT_BITS 7
#define VARINT_MORE 0x80

static const char *const number_names[CHAKRA_NUMBERS] = {
	"comm_type", "comm_size", "comm_src",	 "comm_dst", "comm_tag",
	"is_cpu_op", "num_ops",	  "tensor_size", "stream",
};

bool chakra_text_is(ProtobufCBinaryData text, const char *wanted)
{
	return text.len == strlen(wanted) && !memcmp(text.data, wanted, text.len);
}

static int cut_off(const struct chakra_records *records, struct error *error)
{
	return error_bad_input(error, "cut off in the record that starts at byte %" PRIu64,
			       records->start);
}

/* Returns 1 with the record in the buffer, 0 at the end, or -1. */
static int read_record(struct chakra_records *records, struct error *error)
{
	uint8_t byte = VARINT_MORE;
	uint64_t length = 0;
	int got;

	records->start = records->source.offset;
	for (uint32_t shift = 0; byte & VARINT_MORE; shift += VARINT_BITS) {
		got = source_read(&records->source, &byte, 1, error);
		if (got <= 0)
			return got || !shift ? got : cut_off(records, error);
		length |= (uint64_t)(byte & ~VARINT_MORE) << shift;
		if (length > CHAKRA_MAX_RECORD_BYTES || shift > 32)
			return error_bad_input(
				error, "the record at byte %" PRIu64 " is over the limit of %s",
				records->start, format_rough_size(CHAKRA_MAX_RECORD_BYTES).text);
	}
	if (!array_reserve(&records->buffer, length + 1))
		return error_no_memory(error);
	records->buffer.count = length;
	got = source_read(&records->source, records->buffer.items, length, error);
	if (got < 0)
		return -1;
	return (uint64_t)got < length ? cut_off(records, error) : 1;
}

static int read_header(struct chakra_records *records, struct error *error)
{
	int got = read_record(records, error);
	Chakra__Header *header;

	if (!got)
		return error_bad_input(error, "the file is empty");
	if (got < 0)
		return -1;
	header = chakra__header__unpack(NULL, records->buffer.count, records->buffer.items);
	if (!header)
		return error_bad_input(
			error,
			"byte 0: not a Chakra trace of schema 0.0.4 or later, in protobuf; PyTorch's JSON needs chakra_converter first");
	for (size_t i = 0; i < header->n_attributes; i++) {
		const Chakra__Attribute *attribute = header->attributes[i];

		if (chakra_text_is(attribute->name, "schema") &&
		    attribute->value_case == CHAKRA__ATTRIBUTE__VALUE_AS_TEXT)
			records->is_from_stage = chakra_text_is(attribute->as_text,
								"symbolic_tensor_network");
	}
	chakra__header__free_unpacked(header, NULL);
	return 0;
}

int chakra_open(struct chakra_records *records, const char *path, struct error *error)
{
	*records = (struct chakra_records){};
	if (source_open(&records->source, path, error))
		return -1;
	if (!read_header(records, error))
		return 0;
	chakra_close(records);
	return -1;
}

void chakra_close(struct chakra_records *records)
{
	chakra__node__free_unpacked(records->node, NULL);
	array_free(&records->buffer);
	source_close(&records->source);
}

/* A double holds every size and rank within the limits exactly. */
static bool number_of(const Chakra__Attribute *attribute, double *number)
{
	switch (attribute->value_case) {
	case CHAKRA__ATTRIBUTE__VALUE_AS_DOUBLE:
		*number = attribute->as_double;
		return true;
	case CHAKRA__ATTRIBUTE__VALUE_AS_FLOAT:
		*number = attribute->as_float;
		return true;
	case CHAKRA__ATTRIBUTE__VALUE_AS_INT32:
	case CHAKRA__ATTRIBUTE__VALUE_AS_SINT32:
	case CHAKRA__ATTRIBUTE__VALUE_AS_SFIXED32:
		*number = attribute->as_int32;
		return true;
	case CHAKRA__ATTRIBUTE__VALUE_AS_INT64:
	case CHAKRA__ATTRIBUTE__VALUE_AS_SINT64:
	case CHAKRA__ATTRIBUTE__VALUE_AS_SFIXED64:
		*number = (double)attribute->as_int64;
		return true;
	case CHAKRA__ATTRIBUTE__VALUE_AS_UINT32:
	case CHAKRA__ATTRIBUTE__VALUE_AS_FIXED32:
		*number = attribute->as_uint32;
		return true;
	case CHAKRA__ATTRIBUTE__VALUE_AS_UINT64:
	case CHAKRA__ATTRIBUTE__VALUE_AS_FIXED64:
		*number = (double)attribute->as_uint64;
		return true;
	case CHAKRA__ATTRIBUTE__VALUE_AS_BOOL:
		*number = attribute->as_bool;
		return true;
	default:
		return false;
	}
}

static int take_group(struct chakra_records *records, const Chakra__Attribute *attribute,
		      struct error *error)
{
	double number;

	if (number_of(attribute, &number))
		snprintf(records->group, sizeof(records->group), "%.17g", number);
	if (attribute->value_case != CHAKRA__ATTRIBUTE__VALUE_AS_TEXT || !attribute->as_text.len)
		return 0;
	if (attribute->as_text.len > CHAKRA_MAX_NAME_BYTES)
		return error_bad_input(error, "its group's name is over the limit of %u bytes",
				       CHAKRA_MAX_NAME_BYTES);
	memcpy(records->group, attribute->as_text.data, attribute->as_text.len);
	records->group[attribute->as_text.len] = '\0';
	return 0;
}

static int take_attribute(struct chakra_records *records, const Chakra__Attribute *attribute,
			  struct error *error)
{
	if (chakra_text_is(attribute->name, "pg_name") ||
	    chakra_text_is(attribute->name, "comm_group"))
		return take_group(records, attribute, error);
	if (chakra_text_is(attribute->name, "involved_dim"))
		records->has_dimensions = true;
	for (enum chakra_number i = 0; i < CHAKRA_NUMBERS; i++) {
		if (!chakra_text_is(attribute->name, number_names[i]))
			continue;
		records->has[i] = number_of(attribute, &records->numbers[i]);
		if (!records->has[i] && i <= ATTR_COMM_DST)
			return error_bad_input(error, "%s is no number", number_names[i]);
	}
	return 0;
}

/* Chakra's own reader stops at a length of 0, and would lose whatever follows. */
static int expect_end(struct chakra_records *records, struct error *error)
{
	uint8_t byte;
	int got = source_read(&records->source, &byte, 1, error);

	if (got <= 0)
		return got;
	return error_bad_input(error,
			       "the record at byte %" PRIu64 " is empty: the file is damaged",
			       records->start);
}

int chakra_next(struct chakra_records *records, struct error *error)
{
	int got = read_record(records, error);

	if (got <= 0)
		return got;
	if (!records->buffer.count)
		return expect_end(records, error);

	chakra__node__free_unpacked(records->node, NULL);
	records->node = chakra__node__unpack(NULL, records->buffer.count, records->buffer.items);
	if (!records->node)
		return error_bad_input(error, "the record at byte %" PRIu64 " is no Chakra node",
				       records->start);
	memset(records->numbers, 0, sizeof(records->numbers));
	memset(records->has, 0, sizeof(records->has));
	records->has_dimensions = false;
	records->group[0] = '\0';
	for (size_t i = 0; i < records->node->n_attributes; i++)
		if (take_attribute(records, records->node->attributes[i], error))
			return error_context(error, "node %" PRIu64, records->node->id);
	return 1;
}
