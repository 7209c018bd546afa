// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a scenario's keys mean: where each job runs, and when. */
#include "workloads/scenario/scenario.h"

#include <string.h>

#include "config/affinity.h"
#include "config/keys.h"
#include "util/input.h"
#include "util/suggest.h"
#include "util/text.h"
#include "workloads/scenario/sections.h"

int scenario_blame(const struct scenario *scenario, const struct scenario_job *job, uint32_t line,
		   struct error *error)
{
	return error_context(error, "%s:%u: [%s]", input_name(scenario->path), line, job->name);
}

static int add_gpus(struct scenario_job *job, struct ranks ranks, bool *is_taken,
		    struct error *error)
{
	for (uint32_t gpu = ranks.first; gpu < ranks.end; gpu++) {
		if (is_taken[gpu])
			return error_bad_input(error, "GPU %u is named twice", gpu);
		is_taken[gpu] = true;
		if (!array_append(&job->gpus, gpu))
			return error_no_memory(error);
	}
	return 0;
}

/* As in "0-7, 16-23". */
static int read_gpus(struct scenario_job *job, char *text, uint32_t pod_gpus, struct error *error)
{
	bool is_taken[POD_MAX_GPUS] = {};

	for (char *part; (part = strsep(&text, ","));) {
		struct ranks ranks;

		if (parse_ranks(text_trim(part), &ranks, error))
			return -1;
		if (!ranks.end)
			return error_bad_input(error, "'all' stands alone");
		if (pod_gpus && ranks.end > pod_gpus)
			return error_bad_input(error,
					       "GPU %u is not in the pod, since --gpus is %u",
					       ranks.end - 1, pod_gpus);
		if (add_gpus(job, ranks, is_taken, error))
			return -1;
	}
	if (job->gpus.count < 2)
		return error_bad_input(
			error,
			"this names only GPU %u, and a job needs two; write a range, as in 0-7",
			job->gpus.items[0]);
	return 0;
}

static bool names_gpus(const struct section *section)
{
	return section->texts[JOB_GPUS] && strcasecmp(section->texts[JOB_GPUS], "all") != 0;
}

static int read_count(const struct section *section, enum job_key key, uint64_t least,
		      uint64_t *count, struct error *error)
{
	if (section->texts[key] &&
	    parse_count_between(section->texts[key], least, POD_MAX_GPUS, count, error))
		return error_context(error, "%s", job_key_names[key]);
	return 0;
}

/* Puts the GPUs of each copy together. */
static void group_gpus(struct scenario_job *job, uint32_t stride)
{
	uint32_t given[POD_MAX_GPUS], block = job->group * stride;

	memcpy(given, job->gpus.items, job->gpus.count * sizeof(*given));
	for (uint32_t i = 0; i < job->gpus.count; i++)
		job->gpus.items[i] =
			given[i - i % block + i % block / job->group + i % job->group * stride];
}

static int read_groups(const struct scenario *scenario, struct scenario_job *job,
		       const struct section *section, struct error *error)
{
	uint64_t group = 0, stride = 1;
	bool is_taken[POD_MAX_GPUS] = {};

	if (read_count(section, JOB_GROUP, 2, &group, error) ||
	    read_count(section, JOB_STRIDE, 1, &stride, error))
		return -1;
	if (!job->gpus.count && (group || stride > 1 || section->texts[JOB_GPUS])) {
		if (!scenario->gpus)
			return error_bad_input(
				error,
				"nothing says how many GPUs the pod has; give --gpus, or 'gpus = 0-15'");
		if (add_gpus(job, (struct ranks){ 0, scenario->gpus }, is_taken, error))
			return -1;
	}
	if (!job->gpus.count)
		return 0;
	job->group = group ?: max_u64(job->gpus.count / stride, 2);
	if (job->gpus.count % (job->group * stride))
		return error_bad_input(
			error, "%zu GPUs do not divide into copies with group = %u and stride = %u",
			job->gpus.count, job->group, (uint32_t)stride);
	group_gpus(job, stride);
	return 0;
}

static int find_job(const struct scenario *scenario, const char *name, struct error *error)
{
	const char *names[SCENARIO_MAX_JOBS];

	for (size_t i = 0; i < scenario->jobs.count; i++)
		names[i] = scenario->jobs.items[i].name;
	return choose_word(name, names, scenario->jobs.count, "job", error);
}

static int read_after(const struct scenario *scenario, struct scenario_job *job, char *text,
		      struct error *error)
{
	/* A name may have a comma itself. */
	const char *commas = find_job(scenario, text, error) < 0 ? "," : "";

	for (char *name; (name = strsep(&text, commas));) {
		int other = find_job(scenario, text_trim(name), error);

		if (other < 0)
			return -1;
		if (scenario->jobs.items[other].loops)
			return error_bad_input(
				error,
				"[%s] loops until this job has ended, so this one would never start",
				scenario->jobs.items[other].name);
		job->after |= 1ULL << other;
	}
	return 0;
}

static int blame_key(const struct scenario *scenario, size_t number, const struct section *section,
		     enum job_key key, struct error *error)
{
	error_prefix(error, "%s", job_key_names[key]);
	return scenario_blame(scenario, &scenario->jobs.items[number], section->lines[key], error);
}

/* What other jobs depend on. */
static int read_first_keys(struct scenario *scenario, struct section *sections, uint32_t pod_gpus,
			   struct error *error)
{
	for (size_t i = 0; i < scenario->jobs.count; i++) {
		struct scenario_job *job = &scenario->jobs.items[i];
		char **texts = sections[i].texts;

		if (sections_split_run(job, &sections[i], error))
			return scenario_blame(scenario, job, job->run_line, error);
		if (texts[JOB_LOOP] && parse_switch(texts[JOB_LOOP], &job->loops, error))
			return blame_key(scenario, i, &sections[i], JOB_LOOP, error);
		if (names_gpus(&sections[i]) && read_gpus(job, texts[JOB_GPUS], pod_gpus, error))
			return blame_key(scenario, i, &sections[i], JOB_GPUS, error);
		array_for_each(gpu, &job->gpus)
			scenario->gpus = max_u64(scenario->gpus, *gpu + 1);
	}
	return 0;
}

static int read_other_keys(struct scenario *scenario, struct section *sections, struct error *error)
{
	for (size_t i = 0; i < scenario->jobs.count; i++) {
		struct scenario_job *job = &scenario->jobs.items[i];
		struct section *section = &sections[i];

		if (read_groups(scenario, job, section, error))
			return scenario_blame(scenario, job, job->line, error);
		if (section->texts[JOB_AFTER] &&
		    read_after(scenario, job, section->texts[JOB_AFTER], error))
			return blame_key(scenario, i, section, JOB_AFTER, error);
	}
	return 0;
}

static int check_ends(const struct scenario *scenario, const struct section *sections,
		      struct error *error)
{
	const struct scenario_job *jobs = scenario->jobs.items;
	size_t count = scenario->jobs.count, stuck;
	bool all_loop = true;
	uint64_t waiting = 0;

	for (size_t i = 0; i < count; i++)
		waiting |= 1ULL << i;
	for (size_t round = 0; round < count; round++) {
		all_loop &= jobs[round].loops;
		for (size_t i = 0; i < count; i++)
			if (!(jobs[i].after & waiting))
				waiting &= ~(1ULL << i);
	}
	if (all_loop)
		return error_bad_input(error, "%s: every job has loop, so the run would never end",
				       input_name(scenario->path));
	if (!waiting)
		return 0;
	/* Going back this far from any that waits leads into a cycle. */
	stuck = __builtin_ctzll(waiting);
	for (size_t i = 0; i < count; i++)
		stuck = __builtin_ctzll(jobs[stuck].after & waiting);
	error_set(error, STATUS_BAD_INPUT, "this is a cycle: it waits for [%s], and so for itself",
		  jobs[__builtin_ctzll(jobs[stuck].after & waiting)].name);
	return blame_key(scenario, stuck, &sections[stuck], JOB_AFTER, error);
}

int scenario_read(struct scenario *scenario, const char *path, uint32_t gpus, struct error *error)
{
	struct section sections[SCENARIO_MAX_JOBS] = {};
	bool failed;

	*scenario = (struct scenario){ .path = path, .gpus = gpus };
	failed = sections_read(path, &scenario->jobs, sections, error) ||
		 read_first_keys(scenario, sections, gpus, error) ||
		 read_other_keys(scenario, sections, error) ||
		 check_ends(scenario, sections, error);
	for (size_t i = 0; i < scenario->jobs.count; i++)
		for (enum job_key key = 0; key < JOB_KEYS; key++)
			free(sections[i].texts[key]);
	return failed ? -1 : 0;
}

static void free_words(struct words *words)
{
	array_for_each(word, words)
		free(*word);
	array_free(words);
}

void scenario_free(struct scenario *scenario)
{
	array_for_each(job, &scenario->jobs) {
		free_words(&job->words);
		free_words(&job->files);
		array_free(&job->gpus);
	}
	array_free(&scenario->jobs);
}

const char *scenario_find_file(const struct scenario *scenario, struct scenario_job *job,
			       const char *path)
{
	const char *slash = strrchr(scenario->path, '/');
	int folder_bytes = slash && *path != '/' ? slash + 1 - scenario->path : 0;
	char *found;

	if (asprintf(&found, "%.*s%s", folder_bytes, scenario->path, path) < 0)
		return NULL;
	if (array_append(&job->files, found))
		return found;
	free(found);
	return NULL;
}

static void free_state(void *state)
{
	scenario_free(state);
	free(state);
}

/* The jobs have the phases, and this routine none. */
static const struct routine_ops scenario_ops = { .free = free_state };

struct scenario *workload_as_scenario(const struct workload *workload)
{
	return workload->routine.ops == &scenario_ops ? workload->routine.state : NULL;
}

/* Its graph gets the pod's GPUs once the jobs have been built. */
int workload_scenario(const struct workload_request *request, struct workload *workload,
		      struct error *error)
{
	struct scenario *scenario = malloc(sizeof(*scenario));

	if (!scenario)
		return error_no_memory(error);
	if (scenario_read(scenario, request->path, request->gpus, error)) {
		free_state(scenario);
		return -1;
	}
	*workload = (struct workload){
		.routine = { .ops = &scenario_ops, .state = scenario },
		.collective = "scenario",
		.shares = 1,
	};
	return 0;
}
