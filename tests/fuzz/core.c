// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The bytes roll the dice of the model's generator. LINKMMU_TEST_LOG=1 prints the commands. */
#include "fuzz/fuzz.h"
#include "model/generator.h"
#include "random/script.h"

void fuzz_core(const uint8_t *bytes, size_t size)
{
	struct generator generator;
	struct reached reached = {};
	struct linkmmu *mmu;
	struct pair pair;

	require(!linkmmu_open(LINKMMU_BACKEND_LOCAL, &mmu));
	pair_init(&pair, mmu, &reached, getenv("LINKMMU_TEST_LOG") ? stderr : NULL);
	generator_start(&generator, &pair, (struct dice){ .script = bytes, .script_left = size });
	while (generator.dice.script_left && !pair.difference[0])
		generator_step(&generator);
	pair_read_faults(&pair, pair.model.max_faults);
	linkmmu_close(mmu);
	pair_free(&pair);
	if (pair.difference[0])
		finding("%s", pair.difference);
}

void fuzz_ioctls(const uint8_t *bytes, size_t size)
{
	const char *problem = run_script(bytes, size);

	if (problem)
		finding("%s", problem);
}
