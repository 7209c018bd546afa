// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* inih is of no use here: a command may be longer than its lines, and it hides empty sections. */
#include "workloads/scenario/sections.h"

#include <ctype.h>
#include <string.h>

#include "config/file.h"
#include "config/keys.h"
#include "util/suggest.h"
#include "util/text.h"
#include "util/textfile.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_RUN_BYTES TEXTFILE_MAX_LINE_BYTES

const char *const job_key_names[JOB_KEYS] = {
	[JOB_RUN] = "run",	 [JOB_GPUS] = "gpus",	[JOB_GROUP] = "group",
	[JOB_STRIDE] = "stride", [JOB_AFTER] = "after", [JOB_LOOP] = "loop",
};

struct reader {
	struct textfile file;
	struct scenario_jobs *jobs;
	struct section *sections;
	char **run; /* the text that the line before belongs to, if that is a command */
};

static struct scenario_job *latest_job(const struct reader *reader)
{
	return &reader->jobs->items[reader->jobs->count - 1];
}

static int add_word(struct scenario_job *job, const char *text, struct error *error)
{
	char *word;

	if (job->words.count == SCENARIO_MAX_WORDS)
		return error_bad_input(error, "a job has over %u words", SCENARIO_MAX_WORDS);
	word = strdup(text);
	if (word && array_append(&job->words, word))
		return 0;
	free(word);
	return error_no_memory(error);
}

/* As a shell would, but that only quotes mean anything. */
static int split_words(struct scenario_job *job, char *text, struct error *error)
{
	while (*(text += strspn(text, " \t"))) {
		char *word = text, *end = text, quote = 0;

		for (; *text && (quote || !isblank((unsigned char)*text)); text++) {
			if (quote ? *text == quote : *text == '"' || *text == '\'')
				quote = quote ? 0 : *text;
			else
				*end++ = *text;
		}
		if (quote)
			return error_bad_input(error, "a %c is not closed", quote);
		text += !!*text;
		*end = '\0';
		if (add_word(job, word, error))
			return -1;
	}
	return 0;
}

static int check_name(const struct scenario_jobs *jobs, const char *name, struct error *error)
{
	if (!*name || strlen(name) > SCENARIO_MAX_NAME_BYTES)
		return error_bad_input(error, "a job's name has 1 to %u bytes",
				       SCENARIO_MAX_NAME_BYTES);
	for (const char *c = name; *c; c++)
		if (iscntrl((unsigned char)*c))
			return error_bad_input(error, "a job's name has a control character");
	array_for_each(job, jobs)
		if (!strcasecmp(job->name, name))
			return error_bad_input(error, "there is a job [%s] on line %u already",
					       job->name, job->line);
	if (jobs->count == SCENARIO_MAX_JOBS)
		return error_bad_input(error,
				       "a scenario has up to %u jobs; 'group' makes copies of one",
				       SCENARIO_MAX_JOBS);
	return 0;
}

static int take_section(struct reader *reader, char *text, struct error *error)
{
	struct scenario_job job = { .line = reader->file.line_number };
	char *end = strchr(text, ']');

	if (!end)
		return error_bad_input(error, "a section's name has no ']'");
	*end = '\0';
	text = text_trim(text + 1);
	if (check_name(reader->jobs, text, error))
		return -1;
	snprintf(job.name, sizeof(job.name), "%s", text);
	return array_append(reader->jobs, job) ? 0 : error_no_memory(error);
}

static int take_setting(struct reader *reader, const char *name, const char *value,
			struct error *error)
{
	struct suggestion suggestion = { .typed = name };
	char pair[2 * sizeof(struct key_text)];
	struct error unknown;

	if (!key_find(name, &unknown)) {
		for (enum job_key key = 0; key < JOB_KEYS; key++)
			suggest_offer(&suggestion, job_key_names[key]);
		if (strchr(name, '.'))
			*error = unknown;
		else
			suggest_explain(&suggestion, "key of a job", error);
		return -1;
	}
	if ((size_t)snprintf(pair, sizeof(pair), "--set=%s=%s", name, value) >= sizeof(pair))
		return error_bad_input(error, "%s: the value is too long", name);
	return add_word(latest_job(reader), pair, error);
}

static int take_pair(struct reader *reader, char *text, struct error *error)
{
	char *value = strpbrk(text, "=:"), *name;
	struct section *section;
	enum job_key key = 0;

	if (!value)
		return error_bad_input(error, "expected 'key = value' or '[job]'");
	*value++ = '\0';
	name = text_trim(text);
	value = config_unquote(text_trim(value));
	if (!reader->jobs->count)
		return error_bad_input(
			error,
			"'%.64s' stands before the first [job]; settings of the whole run go in --config or --set",
			name);
	while (key < JOB_KEYS && strcasecmp(name, job_key_names[key]) != 0)
		key++;
	if (key == JOB_KEYS)
		return take_setting(reader, name, value, error);

	section = &reader->sections[reader->jobs->count - 1];
	if (section->texts[key])
		return error_bad_input(error, "%s is already set on line %u", job_key_names[key],
				       section->lines[key]);
	section->lines[key] = reader->file.line_number;
	section->texts[key] = strdup(value);
	reader->run = key == JOB_RUN ? &section->texts[key] : NULL;
	return section->texts[key] ? 0 : error_no_memory(error);
}

static bool cut_backslash(char *text)
{
	size_t length = strlen(text);

	if (!length || text[length - 1] != '\\')
		return false;
	text[length - 1] = '\0';
	return true;
}

static int continue_run(char **run, const char *text, struct error *error)
{
	char *longer;

	if (strlen(*run) + strlen(text) >= MAX_RUN_BYTES)
		return error_bad_input(error, "run has over %u bytes", MAX_RUN_BYTES);
	if (asprintf(&longer, "%s %s", *run, text) < 0)
		return error_no_memory(error);
	free(*run);
	*run = longer;
	return 0;
}

static int take_line(struct reader *reader, struct error *error)
{
	const char *comment;
	char *text = config_clean_line(reader->file.line, &comment, error);

	if (!text)
		return -1;
	if (!*text)
		return 0;
	if (reader->run && (cut_backslash(*reader->run) || *text == '-'))
		return continue_run(reader->run, text, error);
	reader->run = NULL;
	return *text == '[' ? take_section(reader, text, error) : take_pair(reader, text, error);
}

int sections_split_run(struct scenario_job *job, struct section *section, struct error *error)
{
	job->run_line = section->lines[JOB_RUN] ?: job->line;
	if (!section->texts[JOB_RUN] || !*section->texts[JOB_RUN])
		return error_bad_input(error,
				       "a job needs a workload, as in 'run = alltoall --size 1M'");
	return split_words(job, section->texts[JOB_RUN], error);
}

int sections_read(const char *path, struct scenario_jobs *jobs,
		  struct section sections[SCENARIO_MAX_JOBS], struct error *error)
{
	struct reader reader = { .jobs = jobs, .sections = sections };
	const char *name = input_name(path);
	int more;

	if (textfile_open(&reader.file, path, error))
		return error_context(error, "%s", name);
	reader.file.max_bytes = MAX_FILE_BYTES;
	while ((more = textfile_next(&reader.file, error)) > 0 && !take_line(&reader, error))
		;
	textfile_close(&reader.file);
	if (more < 0)
		return error_context(error, "%s", name);
	if (more)
		return error_context(error, "%s:%u", name, reader.file.line_number);
	if (!jobs->count)
		return error_bad_input(error, "%s has no job; each is a section, as in [decode]",
				       name);
	return 0;
}
