// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The text before and after a result's figures: what was run, and what to bear in mind. */
#include <string.h>

#include "cli/output/output.h"
#include "cli/result/moe.h"
#include "cli/result/result.h"
#include "cli/result/trace.h"
#include "util/input.h"
#include "util/text.h"

#define FEW_FITS 2

static void add_setting(struct paragraph *paragraph, const struct key *key,
			const struct settings *settings)
{
	add_words(paragraph, "%s=%s", key->name, key_format(key, settings).text);
}

static void print_settings(const struct settings *settings)
{
	struct paragraph line = {};

	if (!preset_is_default(settings))
		add_words(&line, "Preset: %s (%s)", preset_name(settings),
			  settings->preset->summary);
	end_paragraph(&line);

	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		if (key_origin(key, settings) != ORIGIN_CHANGED)
			continue;
		if (!line.column)
			add_word(&line, "Changed:");
		add_setting(&line, key, settings);
	}
	end_paragraph(&line);
}

static bool runs_moe(const struct experiment *experiment)
{
	for (uint32_t i = 0; i < experiment->jobs.count; i++) {
		if (workload_as_moe(experiment->jobs.items[i].workloads))
			return true;
	}
	return workload_as_moe(&experiment->workload);
}

static bool workload_may_use_nccl(const struct workload *workload, const struct settings *settings)
{
	const struct moe *moe = workload_as_moe(workload);

	if (settings->runtime != RUNTIME_NCCL)
		return false;
	return moe ? moe->allreduces : workload->protocol || workload_as_trace(workload);
}

static bool may_use_nccl(const struct experiment *experiment)
{
	for (uint32_t i = 0; i < experiment->jobs.count; i++) {
		const struct built_job *job = &experiment->jobs.items[i];

		if (workload_may_use_nccl(job->workloads, &job->spec.settings))
			return true;
	}
	return workload_may_use_nccl(&experiment->workload, &experiment->spec.settings);
}

/* What @key was fitted to, or "". A key that the workload has no use for does not count. */
static const char *fit_of(const struct key *key, const struct experiment *experiment)
{
	const struct provenance *provenance = key_provenance(key, &experiment->spec.settings);

	if (provenance->origin != ORIGIN_FITTED ||
	    (text_starts_with(key->name, "moe.") && !runs_moe(experiment)) ||
	    (text_starts_with(key->name, "nccl.") && !may_use_nccl(experiment)))
		return "";
	return provenance->source;
}

/* A line for each result that values were fitted to. */
static void print_fits(const struct experiment *experiment)
{
	bool shown[MAX_KEYS] = {};

	for (size_t first = 0; first < nr_keys; first++) {
		const char *fit = fit_of(&keys[first], experiment);
		struct paragraph line = {};

		for (size_t i = first; *fit && i < nr_keys; i++) {
			if (shown[i] || strcmp(fit, fit_of(&keys[i], experiment)) != 0)
				continue;
			if (line.column)
				add_word(&line, "and");
			else
				add_words(&line, "Fitted %s:", fit);
			add_setting(&line, &keys[i], &experiment->spec.settings);
			shown[i] = true;
		}
		end_paragraph(&line);
	}
}

/* As print_fits(), unless that would fill the screen. */
static void print_few_fits(const struct experiment *experiment)
{
	size_t count = 0;

	for (size_t i = 0; i < nr_keys; i++)
		count += !!*fit_of(&keys[i], experiment);
	if (count <= FEW_FITS)
		print_fits(experiment);
	else
		printf("Fitted to published results: %zu settings, which --details names\n", count);
}

static void print_repeats(const struct experiment_spec *spec)
{
	if (experiment_iterations(spec) > 1)
		printf("Iterations: %u timed, after %u to warm up; times are means, counts are sums\n",
		       spec->iters, spec->warmup);
}

static void print_method(const struct experiment_spec *spec)
{
	if (spec->options.warm != WARM_NONE)
		printf("Warmed by %s, with %s of compute before each collective\n",
		       warm_names[spec->options.warm], format_time(spec->compute_ps).text);
	print_repeats(spec);
}

static void print_algorithm(const struct workload *workload)
{
	if (!workload->algo && !workload->protocol)
		return;
	printf("Algorithm: %s", workload->algo		   ?:
					workload->channels ? "sends and receives" :
							     "its own");
	if (workload->protocol)
		printf(", by NCCL with %s", workload->protocol);
	if (workload->channels)
		printf(", on %u channel%s", workload->channels, workload->channels > 1 ? "s" : "");
	if (workload->chunks > 1)
		printf(" of %s chunks", format_grouped(workload->chunks).text);
	putchar('\n');
}

static void print_range(const struct workload *workload, const struct settings *settings)
{
	static const char *const nouns[] = {
		[RANDOM_WRITE] = "stores", [RANDOM_READ] = "reads", [RANDOM_ATOMIC] = "atomics"
	};
	const struct random_settings *random = &settings->random;
	uint64_t pages = (workload->size - 1) / settings->mmu.page_size + 1;
	bool has_pool = random->pool.end && random->pool.end - random->pool.first < workload->ranks;

	if (!workload->is_range)
		return;
	printf("Each GPU%s makes %s %s of %s, in %s page%s of each peer%s\n",
	       has_pool ? " outside the pool" : "", format_grouped(random->count).text,
	       nouns[random->op], format_rough_size(random->access).text,
	       format_grouped(pages).text, pages > 1 ? "s" : "", has_pool ? " in it" : "");
	if (pages <= settings->mmu.l2.entries)
		printf("The L2 can hold them all; for its worst case, use a --size well above %s\n",
		       format_size(settings->mmu.l2.entries * settings->mmu.page_size).text);
}

static void print_scenario(const struct experiment *experiment)
{
	uint32_t jobs = experiment->jobs.count;

	print_text(stdout, input_name(experiment->spec.request.path));
	printf(": %u job%s on %u GPUs, %s backend\n", jobs, jobs > 1 ? "s" : "",
	       experiment->pod.gpus, linkmmu_backend_name(experiment->spec.options.backend));
	if (experiment->spec.options.warm != WARM_NONE)
		printf("Warmed by %s, in each job that has no --warm of its own\n",
		       warm_names[experiment->spec.options.warm]);
	print_repeats(&experiment->spec);
	print_settings(&experiment->spec.settings);
}

void result_print_title(const struct experiment *experiment)
{
	const struct workload *workload = &experiment->workload;
	struct paragraph line = {};

	if (experiment->pod.is_scenario) {
		print_scenario(experiment);
		return;
	}
	if (workload_as_trace(workload)) {
		trace_print_title(experiment);
		print_repeats(&experiment->spec);
		print_settings(&experiment->spec.settings);
		return;
	}
	print_text(stdout, workload->collective);
	printf(" of %s on %u GPUs, %s backend\n", format_rough_size(workload->size).text,
	       workload->ranks, linkmmu_backend_name(experiment->spec.options.backend));
	print_algorithm(workload);
	print_range(workload, &experiment->spec.settings);
	moe_print_title(experiment);
	if (experiment->spec.request.path) {
		fputs("Schedule: ", stdout);
		print_text(stdout, experiment->spec.request.path);
		putchar('\n');
	}
	if (workload->size != experiment->spec.request.size)
		add_words(&line, "Size rounded down from %s to %s bytes, for %s equal shares",
			  format_grouped(experiment->spec.request.size).text,
			  format_grouped(workload->size).text,
			  format_grouped(workload->shares).text);
	end_paragraph(&line);
	print_method(&experiment->spec);
	print_settings(&experiment->spec.settings);
}

void result_print_caveats(const struct experiment *experiment, bool details)
{
	unsigned long long outside_changes = experiment->result.counters.outside_changes;
	struct paragraph line = {};

	if (outside_changes)
		add_words(&line, "Warning: " OUTSIDE_CHANGES_WARNING ".", outside_changes);
	end_paragraph(&line);

	if (experiment->result.is_approximate)
		add_words(&line, "Note: " APPROXIMATE_NOTE ".");
	end_paragraph(&line);

	if (exceeds_max_gpus(experiment))
		add_words(
			&line,
			"Note: such a system has at most %u GPUs (max_gpus). This run supposes one switch level with room for %u.",
			experiment->spec.settings.max_gpus, experiment->workload.graph.gpus);
	end_paragraph(&line);

	(details ? print_fits : print_few_fits)(experiment);
}
