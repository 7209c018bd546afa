// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The router's promises, for random shapes and loads, and for whatever damaged files load. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unit/unit.h"
#include "workloads/moe/router.h"

#define MUTANTS 4000
#define SHAPES 300
#define TEXT_ROOM 512

static const char *const configs[] = {
	"{\"num_hidden_layers\":3,\"first_k_dense_replace\":1,\"dim\":8,\"num_experts\":4,\"moe_k\":2}",
	"{\"text_config\":{\"n_layers\":4,\"dim\":1,\"num_experts\":12,\"moe_k\":3,\"n_group\":4,\r\n\"topk_group\":2,\"mlp_only_layers\":[1]}} // end",
	"{\"a\":{\"dim\":2,\"hybrid_override_pattern\":\"ME*E\",\"moe\":{\"n_experts\":4,\"top_k\":[2,2]}}}",
	"{\"n_layers\":9,\"dim\":1,\"n_experts\":4,\"moe_k\":1,\"moe_layers_enum\":\"1,3,8\",\"moe_layer_end_index\":7}",
};

/* These fit the first config. */
static const char *const routings[] = {
	"layer_id,expert_id,count\n1,0,5\n1,3,7\n2,1,900\n",
	"{\"logical_count\":[[[0,0,0,0],[1,2,3,4.0],[9,0,0,1e3]]]}",
	"/* tokens */ {\"1\":[[0,3],[2,1]],\"2\":[[3,1]]}",
	"{\"layer\":1,\"top_inrngs\":[[0,3]]}\n{\"layer\":2,\"block\":\"mtp\",\"top_inrngs\":[]}\n",
	"[[[0,0],[0,3],[2,1]],[[-1,-1],[3,1],[1,0]]]",
};

struct bench {
	struct moe_model model;
	struct router router;
	struct rng rng;
	int file;
	char path[32];
};

static int set_up(void **state)
{
	struct bench *bench = *state = calloc(1, sizeof(*bench));

	bench->file = memfd_create("moe", 0);
	snprintf(bench->path, sizeof(bench->path), "/proc/self/fd/%d", bench->file);
	return bench->file < 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	router_free(&bench->router);
	close(bench->file);
	free(bench);
	return 0;
}

static const char *save(struct bench *bench, const char *text, size_t length)
{
	assert_int_equal(ftruncate(bench->file, 0), 0);
	assert_int_equal(pwrite(bench->file, text, length, 0), length);
	return bench->path;
}

/* With a byte or two replaced, doubled or dropped. */
static const char *save_mutant(struct bench *bench, const char *original)
{
	static const char bytes[] = "0123456789012345[]{},:;\"\\/*# -.e\n\r\xff\xfe";
	size_t length = strlen(original);
	char text[TEXT_ROOM];

	memcpy(text, original, length + 1);
	for (uint64_t changes = 1 + rng_below(&bench->rng, 2); changes; changes--) {
		size_t at = rng_below(&bench->rng, length), kind = rng_below(&bench->rng, 4);

		if (kind == 0)
			memmove(text + at + 1, text + at, length++ - at);
		else if (kind == 1)
			memmove(text + at, text + at + 1, --length - at);
		else
			text[at] = bytes[rng_below(&bench->rng, sizeof(bytes))];
	}
	return save(bench, text, length);
}

static int open_router(struct bench *bench, const char *routing, struct error *error)
{
	router_free(&bench->router);
	bench->router = (struct router){
		.model = &bench->model,
		.seed = rng_next(&bench->rng),
		.zipf_thousandths = rng_below(&bench->rng, 3000),
	};
	return router_init(&bench->router, routing, error);
}

/* Checks a token, and adds it to @loads. */
static void choose(struct bench *bench, uint64_t *loads)
{
	const struct moe_model *model = &bench->model;
	uint16_t experts[MODEL_MAX_TOP_K];
	uint32_t size = model_group_size(model), groups = 0;

	memset(experts, 0xff, sizeof(experts));
	router_choose(&bench->router, experts);
	for (uint32_t i = 0; i < model->top_k; i++) {
		uint32_t in_same_group = 0;

		assert_in_range(experts[i], 0, model->experts - 1);
		for (uint32_t later = i + 1; later < model->top_k; later++) {
			assert_int_not_equal(experts[i], experts[later]);
			in_same_group += experts[i] / size == experts[later] / size;
		}
		groups += !in_same_group;
		loads[experts[i]]++;
	}
	assert_in_range(groups, 1, model->top_groups);
}

static void route(struct bench *bench, uint32_t batches, uint32_t tokens, uint64_t *loads)
{
	router_start_layer(&bench->router, rng_below(&bench->rng, bench->model.moe_layers));
	for (uint32_t batch = 0; batch < batches; batch++) {
		router_start_batch(&bench->router, batch, tokens);
		for (uint32_t token = 0; token < tokens; token++)
			choose(bench, loads);
	}
}

static void any_shape_gets_valid_tokens(void **state)
{
	struct bench *bench = *state;
	struct moe_model *model = &bench->model;
	uint64_t loads[MODEL_MAX_EXPERTS] = {};
	struct error error;

	for (int shape = 0; shape < SHAPES; shape++) {
		uint64_t size = 1 + rng_below(&bench->rng, 9);

		model->moe_layers = 1;
		model->groups = 1 + rng_below(&bench->rng, 9);
		model->top_groups = 1 + rng_below(&bench->rng, model->groups);
		model->experts = model->groups * size;
		model->top_k = 1 + rng_below(&bench->rng, model->top_groups * size);
		assert_int_equal(open_router(bench, shape % 3 ? "zipf" : "uniform", &error), 0);
		route(bench, 4, 25, loads);
	}
}

/* The 16 @counts are of 100 tokens. Checks the first @exact of them on 100,000. */
static void check_shares(struct bench *bench, const char *counts, uint32_t exact)
{
	static const char config[] =
		"{\"n_layers\":1,\"dim\":1,\"num_experts\":16,\"moe_k\":4,\"n_group\":4,\"topk_group\":2}";
	uint64_t loads[MODEL_MAX_EXPERTS] = {};
	const char *next = counts + 1;
	struct error error;
	char *end;

	assert_int_equal(model_read(&bench->model, save(bench, config, strlen(config)), &error), 0);
	assert_int_equal(open_router(bench, save(bench, counts, strlen(counts)), &error), 0);
	route(bench, 1000, 100, loads);
	assert_false(bench->router.popularity.capped);
	for (uint32_t expert = 0; expert < exact; expert++, next = end) {
		uint64_t wanted = 1000 * strtoul(next + 1, &end, 10);

		assert_in_range(loads[expert], wanted * 97 / 100, wanted * 103 / 100);
	}
}

static void every_expert_gets_its_share_of_the_counts(void **state)
{
	check_shares(*state, "[[35,15,0,25,50,30,15,20,20,20,35,25,15,45,30,20]]", 16);
}

static void a_busy_expert_in_a_quiet_group_gets_its_share(void **state)
{
	check_shares(*state, "[[60,5,0,10,40,30,20,25,20,20,35,25,15,45,30,20]]", 1);
}

static bool loaded(int result, const struct error *error, const struct bench *bench)
{
	if (result)
		assert_refused(result, error, bench->path);
	return !result;
}

static void a_damaged_file_is_refused_or_routes(void **state)
{
	uint32_t good_configs = 0, good_routings = 0;
	uint64_t loads[MODEL_MAX_EXPERTS] = {};
	struct bench *bench = *state;
	struct error error;
	const char *path;

	for (size_t i = 0; i < MUTANTS; i++) {
		path = save_mutant(bench, configs[i % ARRAY_SIZE(configs)]);
		if (!loaded(model_read(&bench->model, path, &error), &error, bench))
			continue;
		assert_int_equal(open_router(bench, "zipf", &error), 0);
		route(bench, 1, 4, loads);
		good_configs++;
	}

	path = save(bench, configs[0], strlen(configs[0]));
	assert_int_equal(model_read(&bench->model, path, &error), 0);
	for (size_t i = 0; i < MUTANTS; i++) {
		path = save_mutant(bench, routings[i % ARRAY_SIZE(routings)]);
		if (!loaded(open_router(bench, path, &error), &error, bench))
			continue;
		route(bench, 2, 4, loads);
		good_routings++;
	}
	assert_in_range(good_configs, MUTANTS / 50, MUTANTS / 2);
	assert_in_range(good_routings, MUTANTS / 50, MUTANTS / 2);
}

int run_moe_tests(void)
{
	const struct CMUnitTest moe[] = {
		cmocka_unit_test(any_shape_gets_valid_tokens),
		cmocka_unit_test(every_expert_gets_its_share_of_the_counts),
		cmocka_unit_test(a_busy_expert_in_a_quiet_group_gets_its_share),
		cmocka_unit_test(a_damaged_file_is_refused_or_routes),
	};

	return cmocka_run_group_tests(moe, set_up, tear_down);
}
