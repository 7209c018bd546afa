/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A Chakra file is a header and then nodes, each a length and that many bytes of protobuf. */
#ifndef WORKLOADS_TRACE_CHAKRA_RECORDS_H
#define WORKLOADS_TRACE_CHAKRA_RECORDS_H

#include <stdint.h>

#include <chakra.pb-c.h>

#include "workloads/trace/files.h"

#define CHAKRA_MAX_RECORD_BYTES (16 << 20)
#define CHAKRA_MAX_NAME_BYTES 128

enum chakra_type {
	CHAKRA_INVALID,
	CHAKRA_METADATA,
	CHAKRA_LOAD,
	CHAKRA_STORE,
	CHAKRA_COMPUTE,
	CHAKRA_SEND,
	CHAKRA_RECV,
	CHAKRA_COLLECTIVE,
};

enum chakra_number {
	ATTR_COMM_TYPE,
	ATTR_COMM_SIZE,
	ATTR_COMM_SRC,
	ATTR_COMM_DST,
	ATTR_COMM_TAG,
	ATTR_IS_CPU_OP,
	ATTR_NUM_OPS,
	ATTR_TENSOR_SIZE,
	ATTR_STREAM,
	CHAKRA_NUMBERS,
};

struct chakra_records {
	struct source source;
	ARRAY(uint8_t) buffer;
	uint64_t start; /* of the last record */
	bool is_from_stage; /* which counts elements where all others count bytes */

	/* The last node, and its attributes. A number that it lacks is 0. */
	Chakra__Node *node;
	double numbers[CHAKRA_NUMBERS];
	bool has[CHAKRA_NUMBERS];
	bool has_dimensions;
	char group[CHAKRA_MAX_NAME_BYTES + 1];
};

/* Reads the header too. Errors leave the name out. */
int chakra_open(struct chakra_records *records, const char *path, struct error *error);
void chakra_close(struct chakra_records *records);

/* Returns 1 with the next node in @records, 0 at the end, or -1. */
int chakra_next(struct chakra_records *records, struct error *error);

bool chakra_text_is(ProtobufCBinaryData text, const char *wanted);

#endif /* WORKLOADS_TRACE_CHAKRA_RECORDS_H */
