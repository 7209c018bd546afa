// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A mixture of experts for people, in 80 columns. */
#include <math.h>

#include "cli/output/output.h"
#include "cli/result/moe.h"
#include "util/units.h"

#define BYTES_PER_MIB (1 << 20)

static void print_model(const struct moe *moe, const char *path)
{
	const struct moe_model *model = &moe->model;

	fputs("Model: ", stdout);
	print_text(stdout, path);
	printf("\n  %u of %u layers have %u experts; top %u", model->moe_layers, model->layers,
	       model->experts, model->top_k);
	if (model->groups > 1)
		printf(" from %u of %u groups", model->top_groups, model->groups);
	printf("; hidden size %u\n", model->hidden);
	if (model->layers_unknown)
		puts("  That count is from moe.layers, and the layers below are numbered from 0");
	if (moe->layers < model->moe_layers)
		printf("  moe.layers runs only the first %u of them\n", moe->layers);
}

static void print_skew(const struct moe *moe)
{
	double least = INFINITY, most = 0;

	for (uint32_t layer = 0; layer < moe->layers; layer++) {
		least = fmin(least, moe->skews[layer].expert);
		most = fmax(most, moe->skews[layer].expert);
	}
	printf("  A layer's busiest expert gets %.2f", least);
	if (most > least)
		printf(" to %.2f", most);
	puts(" times the mean");
}

static void print_routing(const struct moe *moe, const char *path)
{
	const struct router *router = &moe->router;
	uint32_t covered = router->file.covered_layers;

	printf("Routing: %s", routing_names[router->kind]);
	if (covered) {
		fputs(" from ", stdout);
		print_text(stdout, path);
	}
	putchar('\n');
	print_skew(moe);
	if (covered && covered < moe->model.moe_layers)
		printf("  The file has %u of the %u layers; each serves until the next\n", covered,
		       moe->model.moe_layers);
	if (moe->capped_layers)
		printf("  Capped in %u of %u layers, since a token takes an expert only once\n",
		       moe->capped_layers, moe->layers);
}

static void print_placement(const struct moe *moe)
{
	uint32_t experts = moe->model.experts;
	uint32_t more = max_u64(experts, moe->gpus), fewer = min_u64(experts, moe->gpus);

	printf("Each GPU has %s tokens in a step", format_grouped(moe->tokens).text);
	printf("; %s: %u", experts < moe->gpus ? "copies of each expert" : "experts on each GPU",
	       more / fewer);
	if (more % fewer)
		printf(" or %u", more / fewer + 1);
	putchar('\n');
}

void moe_print_title(const struct experiment *experiment)
{
	const struct moe *moe = workload_as_moe(&experiment->workload);

	if (!moe)
		return;
	print_model(moe, experiment->spec.request.model);
	print_routing(moe, experiment->spec.request.routing);
	print_placement(moe);
	if (moe->allreduces)
		printf("Attention on groups of %u GPUs: %u all-reduces of %s in a step\n",
		       moe->settings.tensor_parallel, moe->allreduces,
		       format_rough_size(tensor_parallel_bytes(moe)).text);
}

static void print_phase(const struct shape_cost *cost, uint32_t steps)
{
	printf(" %7.2f %7.2f %6.3fx %5.0f %6.1f", (double)cost->time_ps / PS_PER_US,
	       (double)cost->ideal_time_ps / PS_PER_US,
	       slowdown_of(cost->time_ps, cost->ideal_time_ps), (double)cost->walks / steps,
	       (double)cost->bytes_sent / steps / BYTES_PER_MIB);
}

static void print_layers(const struct moe *moe, const char *title, const struct shape_cost *costs,
			 uint32_t steps)
{
	printf("\n%s\n%-6s%-37s%s\nlayer", title, "", "--------------dispatch--------------",
	       "---------------gather---------------");
	for (int direction = 0; direction < MOE_DIRECTIONS; direction++)
		printf("%8s%8s%8s%6s%7s", "us", "ideal", "slower", "walks", "MiB");
	putchar('\n');
	for (uint32_t layer = 0; layer < moe->layers; layer++) {
		printf("%5u", moe->model.layer_number[layer]);
		for (int direction = 0; direction < MOE_DIRECTIONS; direction++)
			print_phase(&costs[layer * MOE_DIRECTIONS + direction], steps);
		putchar('\n');
	}
	if (moe->allreduces) {
		struct shape_cost cost = moe_allreduce_cost(moe, costs);

		printf("%5s", "");
		print_phase(&cost, steps);
		puts("  in all the all-reduces");
	}
}

static void print_pages(const struct experiment *experiment, const struct moe *moe)
{
	uint64_t by_gpu[POD_MAX_GPUS] = {}, least = UINT64_MAX, most = 0;
	uint64_t in_pod = footprint_count(&experiment->footprint, by_gpu);

	for (uint32_t gpu = 0; gpu < moe->gpus; gpu++) {
		least = min_u64(least, by_gpu[gpu]);
		most = max_u64(most, by_gpu[gpu]);
	}
	printf("\nPages touched: %s of %s in the pod, %s", format_grouped(in_pod).text,
	       format_rough_size(moe->page_size).text, format_grouped(least).text);
	if (most > least)
		printf(" to %s", format_grouped(most).text);
	puts(" on a GPU");
}

void moe_print_details(const struct experiment *experiment)
{
	uint32_t steady_steps = experiment_iterations(&experiment->spec) - 1;
	const struct moe *moe = workload_as_moe(&experiment->workload);

	if (!moe)
		return;
	print_layers(moe, "First step", experiment->first_shapes, 1);
	if (steady_steps)
		print_layers(moe, "Steady step: the mean of all the others",
			     experiment->steady_shapes, steady_steps);
	print_pages(experiment, moe);
}
