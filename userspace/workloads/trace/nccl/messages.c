// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What NCCL's messages say of communicators and calls. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/mix.h"
#include "util/text.h"
#include "util/units.h"
#include "workloads/trace/nccl/log.h"

#define CALL_MARK ": opCount"

/* The count of some is that of one rank's share. */
static const struct function {
	const char *name;
	enum call_kind kind;
	bool is_share;
} functions[] = {
	{ "AllReduce", CALL_ALLREDUCE, false },
	{ "AllGather", CALL_ALLGATHER, true },
	{ "ReduceScatter", CALL_REDUCESCATTER, true },
	{ "AlltoAll", CALL_ALLTOALL, true },
	{ "AllToAllPivot", CALL_ALLTOALL, true },
	{ "Broadcast", CALL_BROADCAST, false },
	{ "Send", CALL_SEND, false },
	{ "Recv", CALL_RECV, false },
	{ "Reduce", CALL_REDUCE, false },
	{ "Gather", CALL_GATHER, true },
	{ "Scatter", CALL_SCATTER, true },
};

/* By ncclDataType_t. */
static const uint8_t type_bytes[] = { 1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1 };

/* The number after @key, which has its own spaces. A null pointer is 0. */
static bool find_number(const char *text, const char *key, int base, uint64_t *number)
{
	const char *at = strstr(text, key);
	char *end;

	if (!at)
		return false;
	at += strlen(key);
	*number = 0;
	if (text_starts_with(at, "(nil)"))
		return true;
	errno = 0;
	*number = strtoull(at, &end, base);
	return isxdigit((unsigned char)*at) && end != at && !errno;
}

static int need_number(const char *text, const char *key, int base, uint64_t *number,
		       struct error *error)
{
	if (find_number(text, key, base, number))
		return 0;
	key += strspn(key, " [");
	return error_bad_input(error, "cut off or garbled: it has no number for '%.*s'",
			       (int)strcspn(key, " ="), key);
}

/* Returns where the handle's meaning is kept, which is NOT_KNOWN at first, or NULL. */
static uint32_t *meaning_of(struct nccl_log *log, uint64_t owner, uint64_t handle)
{
	uint64_t key[] = { owner, handle };
	int number = intern(&log->handles, key, sizeof(key));

	if (number < 0 ||
	    ((size_t)number == log->meanings.count && !array_append(&log->meanings, NOT_KNOWN)))
		return NULL;
	return &log->meanings.items[number];
}

/* The job's own output may be glued to the front of a host's name. */
static int find_process(struct nccl_log *log, const struct log_message *message, uint32_t *found,
			struct error *error)
{
	uint32_t *first = meaning_of(log, NOT_KNOWN, message->pid);
	struct log_process new = { .pid = message->pid, .device = NOT_KNOWN };

	if (!first)
		return error_no_memory(error);
	*found = NOT_KNOWN;
	for (uint32_t i = *first; i != NOT_KNOWN; i = log->processes.items[i].next) {
		const char *host = log->processes.items[i].host;

		if (!strcmp(host, message->host)) {
			*found = i;
			return 0;
		}
		if (text_ends_with(message->host, host) || text_ends_with(host, message->host))
			*found = i;
	}
	if (*found != NOT_KNOWN) {
		if (strlen(message->host) < strlen(log->processes.items[*found].host))
			memcpy(log->processes.items[*found].host, message->host, LOG_HOST_BYTES);
		return 0;
	}

	if (log->processes.count == LOG_MAX_PROCESSES)
		return error_bad_input(error, "over the limit of %u processes", LOG_MAX_PROCESSES);
	memcpy(new.host, message->host, LOG_HOST_BYTES);
	new.next = *first;
	*found = *first = log->processes.count;
	return array_append(&log->processes, new) ? 0 : error_no_memory(error);
}

static int add_comm(struct nccl_log *log, const struct log_message *message,
		    const struct log_comm *comm, uint64_t size, uint32_t *meaning,
		    struct error *error)
{
	if (!size || size > POD_MAX_GPUS)
		return error_bad_input(error, "nranks %" PRIu64 " is not from 1 to the limit of %u",
				       size, POD_MAX_GPUS);
	if (log->comms.count == LOG_MAX_COMMS)
		return error_bad_input(error, "over the limit of %u communicators", LOG_MAX_COMMS);
	if (!array_append(&log->comms, *comm))
		return error_no_memory(error);
	*meaning = log->comms.count - 1;
	log->comms.items[*meaning].size = size;
	log->comms.items[*meaning].file = message->file;
	log->comms.items[*meaning].line = message->line;
	return 0;
}

/* One that is split from another is known by its parent, the number of the split and its colour. */
static uint64_t comm_id(struct nccl_log *log, uint32_t process, const char *text)
{
	uint64_t id = 0, parent, split = 0, colour = 0;
	const uint32_t *meaning;

	if (!find_number(text, " parent ", 16, &parent)) {
		find_number(text, " commId ", 16, &id);
		return id;
	}
	meaning = meaning_of(log, process, parent);
	if (meaning && *meaning != NOT_KNOWN)
		id = log->comms.items[*meaning].id;
	if (!find_number(text, " splitCount ", 10, &split))
		find_number(text, " childCount ", 10, &split);
	find_number(text, " color ", 10, &colour);
	return splitmix64(splitmix64(id, split), colour);
}

static int take_init(struct nccl_log *log, const struct log_message *message, struct error *error)
{
	struct log_comm comm = { .global_rank = NOT_KNOWN, .has_init = true };
	const char *text = message->text;
	uint64_t pointer, place, size;
	uint32_t *meaning;

	if (!find_number(text, "comm ", 16, &pointer) || !find_number(text, " rank ", 10, &place) ||
	    !find_number(text, " nranks ", 10, &size))
		return 0;
	comm.device = message->device;
	find_number(text, " cudaDev ", 10, &comm.device);
	find_number(text, " busId ", 16, &comm.bus);
	if (place >= size)
		return error_bad_input(error, "rank %" PRIu64 " is not below nranks", place);
	if (find_process(log, message, &comm.process, error))
		return -1;
	comm.id = comm_id(log, comm.process, text);
	comm.place = place;
	comm.is_starting = strstr(text, "Init START");

	meaning = meaning_of(log, comm.process, pointer);
	if (!meaning)
		return error_no_memory(error);
	if (!comm.is_starting && *meaning != NOT_KNOWN && log->comms.items[*meaning].is_starting) {
		log->comms.items[*meaning].is_starting = false;
		return 0;
	}
	return add_comm(log, message, &comm, size, meaning, error);
}

static int find_comm(struct nccl_log *log, const struct log_message *message, uint32_t *found,
		     struct error *error)
{
	struct log_comm new = { .place = NOT_KNOWN, .global_rank = NOT_KNOWN }, *comm;
	uint64_t pointer, size, rank;
	struct log_process *process;
	uint32_t *meaning;

	if (need_number(message->text, " comm ", 16, &pointer, error) ||
	    need_number(message->text, " [nranks=", 10, &size, error) ||
	    find_process(log, message, &new.process, error))
		return -1;
	process = &log->processes.items[new.process];
	if (process->device == NOT_KNOWN)
		process->device = message->device;
	process->has_many_devices |= process->device != message->device;

	meaning = meaning_of(log, new.process, pointer);
	if (!meaning)
		return error_no_memory(error);
	if ((*meaning == NOT_KNOWN || log->comms.items[*meaning].size != size) &&
	    add_comm(log, message, &new, size, meaning, error))
		return -1;
	*found = *meaning;
	comm = &log->comms.items[*found];
	if (comm->has_calls)
		return 0;
	comm->has_calls = true;
	comm->file = message->file;
	comm->line = message->line;
	if (find_number(message->text, " globalrank ", 10, &rank) && rank < POD_MAX_GPUS)
		comm->global_rank = rank;
	return 0;
}

/* RCCL puts words in front, as in mscclpp_ncclAllReduce. AllReduce is tried before Reduce. */
static const struct function *find_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (text_ends_with(name, functions[i].name))
			return &functions[i];
	return NULL;
}

static int read_args(const char *text, struct call_args *args, struct error *error)
{
	uint64_t count, type, root;

	if (need_number(text, " sendbuff ", 16, &args->input, error) ||
	    need_number(text, " recvbuff ", 16, &args->output, error) ||
	    need_number(text, " count ", 10, &count, error) ||
	    need_number(text, " datatype ", 10, &type, error) ||
	    need_number(text, " root ", 10, &root, error))
		return -1;
	if (type >= ARRAY_SIZE(type_bytes))
		return error_bad_input(error, "the size of datatype %" PRIu64 " is not known",
				       type);
	if (count > CAPTURE_MAX_CALL_BYTES / type_bytes[type])
		return error_bad_input(error, "count %" PRIu64 " is over the limit of %s", count,
				       format_rough_size(CAPTURE_MAX_CALL_BYTES).text);
	args->bytes = count * type_bytes[type];
	if (call_is_pairwise(args->kind) || call_has_root(args->kind))
		args->peer = min_u64(root, NOT_KNOWN - 1);
	if (args->kind == CALL_SEND)
		args->input = args->input ?: args->output;
	return 0;
}

/* Whether the digits of @pointer are the first of those of @whole, but not all. */
static bool is_cut_short(uint64_t pointer, uint64_t whole)
{
	do
		whole >>= 4;
	while (whole > pointer);
	return whole && whole == pointer;
}

static int take_call(struct nccl_log *log, const struct log_message *message, struct error *error)
{
	struct call_args args = { .peer = NOT_KNOWN, .splits = NOT_KNOWN, .file = message->file };
	const struct function *function;
	uint64_t stream[2];
	int kept, number;
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(message->text, ":"), message->text);
	function = find_function(name);
	if (!function) {
		capture_note(log->capture, NOTE_PASSED_OVER, "a call of '%s', which is not known",
			     name);
		return 0;
	}
	args.kind = function->kind;
	args.is_share = function->is_share;
	if (read_args(message->text, &args, error) || find_comm(log, message, &args.group, error) ||
	    need_number(message->text, " stream ", 16, &stream[0], error))
		return -1;
	if (log->calls.count == CAPTURE_MAX_NODES)
		return error_bad_input(error, "over the limit of %s calls; record fewer steps",
				       format_grouped(CAPTURE_MAX_NODES).text);

	if (message->is_unended && is_cut_short(stream[0], log->comms.items[args.group].stream))
		return error_bad_input(error, "cut off in the pointer to its stream");
	log->comms.items[args.group].stream = stream[0];
	stream[1] = log->comms.items[args.group].process;
	number = intern(&log->streams, stream, sizeof(stream));
	kept = intern(&log->args, &args, sizeof(args));
	if (kept < 0 || number < 0 ||
	    !array_append(&log->calls, ((struct log_call){ message->line, kept, number })))
		return error_no_memory(error);
	return 0;
}

static bool is_call(const char *text)
{
	return text_starts_with(text + strcspn(text, ": "), CALL_MARK);
}

bool log_message_matters(const char *text)
{
	return is_call(text) || strstr(text, "Init START") || strstr(text, " COMPLETE");
}

int log_take_message(struct nccl_log *log, const struct log_message *message, struct error *error)
{
	if (is_call(message->text))
		return take_call(log, message, error);
	return strstr(message->text, "- Init ") ? take_init(log, message, error) : 0;
}
