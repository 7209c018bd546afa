// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What PyTorch says of a collective: its kind, its size and its group. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"
#include "util/units.h"
#include "workloads/trace/kineto/profile.h"

#define NO_TRAFFIC CALL_KINDS

/* A name is the first of these that its letters hold, as in _allgather_base or all_to_allv. */
static const struct {
	const char *letters;
	enum call_kind kind;
} collectives[] = {
	{ "barrier", CALL_BARRIER },	 { "reducescatter", CALL_REDUCESCATTER },
	{ "allreduce", CALL_ALLREDUCE }, { "allgather", CALL_ALLGATHER },
	{ "alltoall", CALL_ALLTOALL },	 { "broadcast", CALL_BROADCAST },
	{ "reduce", CALL_REDUCE },	 { "gather", CALL_GATHER },
	{ "scatter", CALL_SCATTER },	 { "send", CALL_SEND },
	{ "recv", CALL_RECV },		 { "wait", NO_TRAFFIC },
	{ "init", NO_TRAFFIC },		 { "coalesced", NO_TRAFFIC },
};

/* PyTorch's names and those of C++. A type is the first of these that its name holds. */
static const struct {
	const char *word;
	uint32_t bytes;
} types[] = {
	{ "complexdouble", 16 }, { "complex<double", 16 },
	{ "complexfloat", 8 },	 { "complex<float", 8 },
	{ "complex", 4 },	 { "float8", 1 },
	{ "float4", 1 },	 { "float16", 2 },
	{ "float64", 8 },	 { "half", 2 },
	{ "float", 4 },		 { "double", 8 },
	{ "long", 8 },		 { "short", 2 },
	{ "int64", 8 },		 { "int16", 2 },
	{ "int8", 1 },		 { "int", 4 },
	{ "char", 1 },		 { "byte", 1 },
	{ "bool", 1 },
};

uint32_t field_count(const struct kineto_fields *fields, enum kineto_field field)
{
	const char *text = field_text(fields, field);

	return isdigit((unsigned char)*text) ? min_u64(strtoull(text, NULL, 10), NOT_KNOWN - 1) :
					       NOT_KNOWN;
}

uint32_t read_number_list(const char *list, uint32_t *numbers)
{
	uint32_t count = 0;
	char *end;

	for (;; list = end) {
		list += strspn(list, "[], ");
		if (!*list)
			return count;
		if (!isdigit((unsigned char)*list) || count == POD_MAX_GPUS)
			return 0;
		numbers[count++] = min_u64(strtoull(list, &end, 10), UINT32_MAX);
	}
}

static enum call_kind kind_of(struct profile *profile, const char *name)
{
	char letters[64];
	size_t count = 0;

	for (const char *at = name; *at && count + 1 < sizeof(letters); at++)
		if (isalpha((unsigned char)*at))
			letters[count++] = tolower((unsigned char)*at);
	letters[count] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(collectives); i++)
		if (strstr(letters, collectives[i].letters))
			return collectives[i].kind;
	capture_note(profile->capture, NOTE_PASSED_OVER, "a call of '%.64s', which is not known",
		     name);
	return NO_TRAFFIC;
}

static int set_size(struct metadata *metadata, double elements, const char *type,
		    struct error *error)
{
	uint32_t bytes = 0;
	char first[64];

	type += strspn(type, "[");
	snprintf(first, sizeof(first), "%.*s", (int)strcspn(type, ",]"), type);
	for (size_t i = 0; !bytes && i < ARRAY_SIZE(types); i++)
		if (strcasestr(first, types[i].word))
			bytes = types[i].bytes;
	if (!bytes && elements)
		return error_bad_input(error, "the size of type '%s' is not known", first);
	if (!(elements >= 0 && elements * bytes <= CAPTURE_MAX_CALL_BYTES))
		return error_bad_input(error, "%.17g elements are not from 0 to the limit of %s",
				       elements, format_rough_size(CAPTURE_MAX_CALL_BYTES).text);
	metadata->bytes = (uint64_t)elements * bytes;
	metadata->has_size = true;
	return 0;
}

static int keep(struct profile *profile, const struct kineto_fields *fields,
		struct metadata *metadata, uint32_t *number, struct error *error)
{
	int name = intern_text(&profile->texts, field_text(fields, FIELD_GROUP_NAME));
	int ranks = intern_text(&profile->texts, field_text(fields, FIELD_GROUP_RANKS));
	int splits = intern_text(&profile->texts, field_text(fields, FIELD_SPLITS)), kept;

	metadata->group_name = name;
	metadata->group_ranks = ranks;
	metadata->splits = splits;
	metadata->group_size = field_count(fields, FIELD_GROUP_SIZE) ?: NOT_KNOWN;
	metadata->first_rank = field_count(fields, FIELD_FIRST_RANK);
	metadata->rank_stride = field_count(fields, FIELD_RANK_STRIDE);
	metadata->peer_rank = field_count(fields, FIELD_PEER_RANK);
	if (metadata->group_size != NOT_KNOWN && metadata->group_size > POD_MAX_GPUS)
		return error_bad_input(error, "a group of %u is over the limit of %u ranks",
				       metadata->group_size, POD_MAX_GPUS);
	*number = kept = intern(&profile->metadata, metadata, sizeof(*metadata));
	return name < 0 || ranks < 0 || splits < 0 || kept < 0 ? error_no_memory(error) : 0;
}

int metadata_of_record(struct profile *profile, const struct kineto_fields *fields,
		       uint32_t *number, struct error *error)
{
	struct metadata metadata = {
		.kind = kind_of(profile, field_text(fields, FIELD_COLLECTIVE)),
		/* Of a send or a receive, PyTorch's "Rank" is the other side. */
		.peer_place = field_count(fields, FIELD_PEER_PLACE),
	};
	const char *elements = field_text(fields, FIELD_IN_ELEMENTS);
	char *end;
	double count;

	*number = NOT_KNOWN;
	if (metadata.kind == NO_TRAFFIC)
		return 0;
	if (metadata.kind == CALL_SCATTER ||
	    (metadata.kind == CALL_RECV && !strtod(elements, NULL)))
		elements = field_text(fields, FIELD_OUT_ELEMENTS);
	count = strtod(elements, &end);
	if (*end || (!*elements && metadata.kind != CALL_BARRIER))
		return error_bad_input(error, "its 'msg nelems' is missing, or no number");
	return set_size(&metadata, count, field_text(fields, FIELD_DTYPE), error) ?:
		       keep(profile, fields, &metadata, number, error);
}

/* Of all the tensors in @dims. One without dimensions counts only if it is the first. */
static double count_elements(const char *dims)
{
	double sum = 0, product = 1;
	bool counts = true;

	while (*dims) {
		char *end;

		if (isdigit((unsigned char)*dims)) {
			product *= strtod(dims, &end);
			counts = true;
			dims = end;
		} else if (*dims++ == ']' && counts) {
			sum += product;
			product = 1;
			counts = false;
		}
	}
	return sum;
}

int metadata_of_annotation(struct profile *profile, const struct kineto_fields *fields,
			   uint32_t *number, struct error *error)
{
	const char *name = field_text(fields, FIELD_NAME),
		   *dims = field_text(fields, FIELD_INPUT_DIMS);
	const char *arrow = strstr(name, "->") ?: strstr(name, "<-");
	struct metadata metadata = {
		.kind = kind_of(profile, name),
		/* As in "nccl:send 0->1". */
		.peer_place = arrow ? min_u64(strtoull(arrow + 2, NULL, 10), NOT_KNOWN) : NOT_KNOWN,
	};

	*number = NOT_KNOWN;
	if (metadata.kind == NO_TRAFFIC)
		return 0;
	if (*dims && strcmp(dims, "[]") != 0 &&
	    set_size(&metadata, count_elements(dims), field_text(fields, FIELD_INPUT_TYPE), error))
		return -1;
	return keep(profile, fields, &metadata, number, error);
}

/* Without members, it is all ranks. @ranks is room for them. */
static struct members find_members(const struct profile *profile, const struct metadata *metadata,
				   const struct group_table *given, uint32_t *ranks)
{
	const char *name = interned(&profile->texts, metadata->group_name);
	uint32_t size = metadata->group_size, first = metadata->first_rank;
	uint32_t stride = metadata->rank_stride;
	struct members members = { ranks, 0 };

	if (group_table_find(given, name, &members))
		return members;
	members.count = read_number_list(interned(&profile->texts, metadata->group_ranks), ranks);
	if (members.count && (members.count == size || size == NOT_KNOWN))
		return members;
	if (group_table_find(&profile->groups, name, &members) &&
	    (members.count == size || size == NOT_KNOWN))
		return members;
	if (size == NOT_KNOWN)
		capture_note(profile->capture, NOTE_ASSUMED,
			     "The profile names no groups, so each collective is on all ranks.");
	if (size == NOT_KNOWN || size == profile->world)
		return (struct members){};

	if (first >= POD_MAX_GPUS || stride >= POD_MAX_GPUS) {
		first = capture_last_rank(profile->capture)->rank / size * size;
		stride = 1;
		if (size > 1)
			capture_note(
				profile->capture, NOTE_ASSUMED,
				"A group of %u whose ranks are not given has neighbouring ones.",
				size);
	}
	for (uint32_t i = 0; i < size; i++)
		ranks[i] = first + i * stride;
	return (struct members){ ranks, size };
}

/* They count rows, which are all of one size. */
static uint32_t find_splits(const struct profile *profile, const struct metadata *metadata,
			    uint32_t members)
{
	const char *list = interned(&profile->texts, metadata->splits);
	uint32_t rows[POD_MAX_GPUS], count = read_number_list(list, rows);
	uint64_t bytes[POD_MAX_GPUS], sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += rows[i];
	if (count != members && text_has_digit(list))
		capture_note(profile->capture, NOTE_ASSUMED,
			     "An all-to-all whose list of splits is cut short has equal shares.");
	if (count != members || !sum)
		return NOT_KNOWN;
	for (uint32_t i = 0; i < count; i++)
		bytes[i] = (__uint128_t)metadata->bytes * rows[i] / sum;
	return capture_list(profile->capture, bytes, count * sizeof(*bytes));
}

int metadata_to_args(const struct profile *profile, const struct host_call *call,
		     const struct group_table *given, struct call_args *args, struct error *error)
{
	const struct metadata *metadata = metadata_at(profile, call->metadata);
	const char *name = interned(&profile->texts, metadata->group_name);
	uint32_t ranks[POD_MAX_GPUS];
	struct members members = find_members(profile, metadata, given, ranks);

	if (!metadata->has_size && metadata->kind != CALL_BARRIER)
		return error_bad_input(
			error,
			"the %s has no size; profile with record_shapes=True, or a newer PyTorch",
			call_names[metadata->kind]);
	*args = (struct call_args){
		.bytes = metadata->bytes,
		.group = capture_group(profile->capture, *name ? name : "0", members),
		.peer = NOT_KNOWN,
		.splits = NOT_KNOWN,
		.file = capture_last_rank(profile->capture)->file,
		.kind = metadata->kind,
		.is_share = metadata->kind == CALL_ALLGATHER || metadata->kind == CALL_GATHER ||
			    metadata->kind == CALL_SCATTER,
	};
	if (args->kind == CALL_ALLTOALL)
		args->splits = find_splits(profile, metadata, members.count ?: profile->world);
	if (!call_is_pairwise(args->kind))
		return 0;

	args->peer = metadata->peer_place != NOT_KNOWN ? metadata->peer_place : call->peer_place;
	if (metadata->peer_rank == NOT_KNOWN)
		return 0;
	args->peer = members.count ? members_find(members, metadata->peer_rank) :
				     metadata->peer_rank;
	if (args->peer == NOT_KNOWN)
		return error_bad_input(error, "its peer, rank %u, is not in its group",
				       metadata->peer_rank);
	return 0;
}
