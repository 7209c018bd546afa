// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A log has no global ranks, only places in communicators. The largest one numbers the GPUs. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "workloads/trace/nccl/log.h"

#define NEEDS_INIT "record with NCCL_DEBUG_SUBSYS=INIT,COLL"

struct gpu {
	uint32_t comm; /* its first */
	const struct log_comm *caller; /* its first with calls, or NULL */
	uint32_t rank;
};

/* What the ends of one communicator have in common. */
struct team_key {
	uint64_t id;
	uint32_t size;
	uint32_t nth; /* of those on a GPU that the rest does not tell apart */
};

struct team {
	uint32_t *gpus; /* by place; NOT_KNOWN where there is none */
	uint32_t size;
	uint32_t present;
	uint32_t comm; /* one with calls, or NOT_KNOWN */
	uint32_t group;
};

struct ranking {
	struct nccl_log *log;
	struct intern gpu_keys;
	struct intern team_keys;
	struct intern taken; /* pairs of a team and a GPU */

	ARRAY(struct gpu) gpus;
	ARRAY(struct team) teams;
};

static struct place_text place_of(const struct ranking *ranking, const struct log_comm *comm)
{
	return capture_place(ranking->log->capture, comm->file, comm->line);
}

/* Each run writes files of new names, beside those of the last. Nothing orders their calls. */
static int check_caller(const struct ranking *ranking, const struct log_comm *comm,
			struct error *error)
{
	struct gpu *gpu = &ranking->gpus.items[comm->gpu];

	gpu->caller = gpu->caller ?: comm;
	if (gpu->caller->process == comm->process || gpu->caller->file == comm->file)
		return 0;
	return error_bad_input(
		error, "%s and %s are of two processes on one GPU; keep one run's logs in a folder",
		place_of(ranking, gpu->caller).text, place_of(ranking, comm).text);
}

/* Without INIT lines, a process is a GPU, unless it has several. Then each communicator is. */
static int find_gpu(struct ranking *ranking, uint32_t number, struct error *error)
{
	struct log_comm *comm = &ranking->log->comms.items[number];
	const struct log_process *process = &ranking->log->processes.items[comm->process];
	struct gpu new = { .comm = number };
	char key[LOG_HOST_BYTES + 64];
	int gpu;

	if (comm->has_init)
		snprintf(key, sizeof(key), "%s %" PRIx64 " %" PRIx64, process->host, comm->bus,
			 comm->device);
	else if (process->has_many_devices)
		snprintf(key, sizeof(key), "comm %u", number);
	else
		snprintf(key, sizeof(key), "process %u", comm->process);
	comm->gpu = gpu = intern_text(&ranking->gpu_keys, key);
	if (gpu >= POD_MAX_GPUS)
		return error_bad_input(error, "%s: over the limit of %u GPUs",
				       place_of(ranking, comm).text, POD_MAX_GPUS);
	if (gpu < 0 || ((size_t)gpu == ranking->gpus.count && !array_append(&ranking->gpus, new)))
		return error_no_memory(error);
	return comm->has_calls ? check_caller(ranking, comm, error) : 0;
}

static int compare_gpus(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct nccl_log *log = ranking->log;
	const struct log_comm *a =
		&log->comms.items[ranking->gpus.items[*(const uint32_t *)left].comm];
	const struct log_comm *b =
		&log->comms.items[ranking->gpus.items[*(const uint32_t *)right].comm];
	const struct log_process *p = &log->processes.items[a->process];
	const struct log_process *q = &log->processes.items[b->process];
	int order = compare_u64(a->global_rank, b->global_rank) ?: strverscmp(p->host, q->host);

	if (order || a->has_init)
		return order ?: compare_u64(a->device, b->device) ?: compare_u64(a->bus, b->bus);
	if (p->has_many_devices || q->has_many_devices || p->device == q->device)
		return compare_u64(p->pid, q->pid) ?: (a > b) - (a < b);
	return compare_u64(p->device, q->device);
}

static void rank_by_host(struct ranking *ranking)
{
	uint32_t order[POD_MAX_GPUS];

	for (uint32_t i = 0; i < ranking->gpus.count; i++)
		order[i] = i;
	qsort_r(order, ranking->gpus.count, sizeof(*order), compare_gpus, ranking);
	for (uint32_t i = 0; i < ranking->gpus.count; i++)
		ranking->gpus.items[order[i]].rank = i;
}

/* The first of the teams that fit @comm in which its GPU is not yet. */
static int find_team(struct ranking *ranking, const struct log_comm *comm, struct error *error)
{
	struct team new = { .size = comm->size, .comm = NOT_KNOWN };
	struct team_key key = { comm->id, comm->size, 0 };
	uint32_t pair[2] = { 0, comm->gpu };
	int team;

	do {
		pair[0] = team = intern(&ranking->team_keys, &key, sizeof(key));
		key.nth++;
	} while (team >= 0 && intern_find(&ranking->taken, pair, sizeof(pair)) >= 0);
	if (team < 0 || intern(&ranking->taken, pair, sizeof(pair)) < 0)
		return error_no_memory(error);
	if ((size_t)team < ranking->teams.count)
		return team;
	if (team == CAPTURE_MAX_GROUPS || key.nth > POD_MAX_GPUS)
		return error_bad_input(error, "%s: over the limit of %u communicators, or %u alike",
				       place_of(ranking, comm).text, CAPTURE_MAX_GROUPS,
				       POD_MAX_GPUS);

	new.gpus = malloc(comm->size * sizeof(*new.gpus));
	if (!new.gpus || !array_append(&ranking->teams, new)) {
		free(new.gpus);
		return error_no_memory(error);
	}
	memset(new.gpus, 0xff, comm->size * sizeof(*new.gpus));
	return team;
}

/* Only a communicator of all ranks can do without its INIT lines. */
static int guess_place(const struct ranking *ranking, struct log_comm *comm, struct error *error)
{
	if (ranking->gpus.count > 1 && comm->size < ranking->gpus.count)
		return error_bad_input(
			error,
			"%s: nothing says which %u of the %zu ranks this call is on; " NEEDS_INIT,
			place_of(ranking, comm).text, comm->size, ranking->gpus.count);
	comm->place = ranking->gpus.items[comm->gpu].rank;
	if (comm->global_rank < comm->size)
		comm->place = comm->global_rank;
	else
		capture_note(ranking->log->capture, NOTE_ASSUMED,
			     "The log has no INIT lines, so ranks go by host and device.");
	return 0;
}

static int join_team(struct ranking *ranking, uint32_t number, struct error *error)
{
	struct log_comm *comm = &ranking->log->comms.items[number];
	struct team *team;
	int found;

	if (comm->size == 1) {
		comm->id = comm->gpu;
		comm->place = 0;
	}
	if (comm->place == NOT_KNOWN && guess_place(ranking, comm, error))
		return -1;
	found = find_team(ranking, comm, error);
	if (found < 0)
		return -1;
	comm->group = found;
	team = &ranking->teams.items[found];
	if (team->gpus[comm->place] != NOT_KNOWN)
		return error_bad_input(
			error,
			"%s: two GPUs are rank %u of %u, and no commId tells their communicators apart; give one job's logs, or one rank's",
			place_of(ranking, comm).text, comm->place, comm->size);
	team->gpus[comm->place] = comm->gpu;
	team->present++;
	if (comm->has_calls && team->comm == NOT_KNOWN)
		team->comm = number;
	return 0;
}

static const struct team *largest_team(const struct ranking *ranking)
{
	const struct team *largest = ranking->teams.items;

	array_for_each(team, &ranking->teams)
		if (team->size > largest->size)
			largest = team;
	return largest;
}

static int rank_by_team(struct ranking *ranking, struct error *error)
{
	const struct team *largest = largest_team(ranking);

	array_for_each(team, &ranking->teams) {
		uint32_t place = 0;

		if (team->present == team->size || team->comm == NOT_KNOWN ||
		    ranking->gpus.count == 1)
			continue;
		while (team->gpus[place] != NOT_KNOWN)
			place++;
		return error_bad_input(
			error,
			"%s: rank %u of this communicator of %u is missing; give the logs of all ranks, or of one",
			place_of(ranking, &ranking->log->comms.items[team->comm]).text, place,
			team->size);
	}
	ranking->log->capture->world = ranking->gpus.count == 1 ? largest->size :
								  ranking->gpus.count;
	if (largest->size != ranking->log->capture->world ||
	    largest->present != ranking->gpus.count) {
		capture_note(ranking->log->capture, NOTE_ASSUMED,
			     "No communicator has all GPUs, so ranks go by host and device.");
		return 0;
	}
	for (uint32_t place = 0; place < largest->size; place++)
		if (largest->gpus[place] != NOT_KNOWN)
			ranking->gpus.items[largest->gpus[place]].rank = place;
	return 0;
}

/* One rank's log has only its own place in a group: take the least stride that gives it that. */
static void guess_members(struct capture *capture, const struct log_comm *comm, uint32_t size,
			  uint32_t *ranks)
{
	uint32_t stride = 1;

	while (stride * size <= capture->world &&
	       (capture->world % (stride * size) || comm->rank / stride % size != comm->place))
		stride++;
	if (stride * size > capture->world)
		stride = 1;
	for (uint32_t i = 0; i < size; i++)
		ranks[i] = (comm->rank + capture->world + i * stride - comm->place * stride) %
			   capture->world;
	if (size > 1 && size < capture->world)
		capture_note(
			capture, NOTE_ASSUMED,
			"One rank's log does not name the others of a group: those of one of %u are %u apart.",
			size, stride);
}

static void name_groups(struct ranking *ranking)
{
	struct nccl_log *log = ranking->log;
	uint32_t ranks[POD_MAX_GPUS];
	char name[32];

	array_for_each(comm, &log->comms)
		comm->rank = ranking->gpus.items[comm->gpu].rank;
	array_for_each(team, &ranking->teams) {
		if (team->comm == NOT_KNOWN)
			continue;
		if (team->present < team->size)
			guess_members(log->capture, &log->comms.items[team->comm], team->size,
				      ranks);
		for (uint32_t i = 0; team->present == team->size && i < team->size; i++)
			ranks[i] = ranking->gpus.items[team->gpus[i]].rank;
		snprintf(name, sizeof(name), "%td", team - ranking->teams.items);
		team->group = capture_group(log->capture, name,
					    (struct members){ ranks, team->size });
	}
	array_for_each(comm, &log->comms)
		if (comm->has_calls)
			comm->group = ranking->teams.items[comm->group].group;
}

static int find_ranks(struct ranking *ranking, struct error *error)
{
	struct nccl_log *log = ranking->log;
	const struct log_comm *first = NULL;

	array_for_each(comm, &log->comms) {
		first = first ?: comm;
		if (comm->has_init != first->has_init)
			return error_bad_input(
				error,
				"%s: this communicator has no INIT line, as others do; is the start of a log missing?",
				place_of(ranking, comm->has_init ? first : comm).text);
		if (find_gpu(ranking, comm - log->comms.items, error))
			return -1;
	}
	rank_by_host(ranking);
	for (uint32_t i = 0; i < log->comms.count; i++)
		if (join_team(ranking, i, error))
			return -1;
	if (rank_by_team(ranking, error))
		return -1;
	name_groups(ranking);
	return capture_check(log->capture, error);
}

int log_find_ranks(struct nccl_log *log, struct error *error)
{
	struct ranking ranking = { .log = log };
	int result = find_ranks(&ranking, error);

	array_for_each(team, &ranking.teams)
		free(team->gpus);
	array_free(&ranking.teams);
	array_free(&ranking.gpus);
	intern_free(&ranking.gpu_keys);
	intern_free(&ranking.team_keys);
	intern_free(&ranking.taken);
	return result;
}
