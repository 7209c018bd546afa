// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* libFuzzer's entry points. It leaves --fuzzer=NAME alone, as it does all that starts with "--". */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "util/macros.h"

#define OPTION "--fuzzer="

static const struct fuzzer {
	const char *name;
	file_reader *reader;
	void (*of_bytes)(const uint8_t *bytes, size_t size); /* if there is no reader */
} fuzzers[] = {
	{ "core", .of_bytes = fuzz_core },
	{ "ioctls", .of_bytes = fuzz_ioctls },
	{ "config", fuzz_config },
	{ "replay", fuzz_replay },
	{ "msccl", fuzz_msccl },
	{ "matrix", fuzz_matrix },
	{ "model", fuzz_model },
	{ "routing-csv", fuzz_routing },
	{ "routing-json", fuzz_routing },
	{ "resume", fuzz_resume },
	{ "nccl-log", fuzz_nccl_log },
	{ "kineto", fuzz_kineto },
	{ "chakra", fuzz_chakra },
	{ "groups", fuzz_groups },
	{ "scenario", fuzz_scenario },
}, *chosen;

void finding(const char *format, ...)
{
	va_list args;

	fputs("FINDING: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *first = *argc > 1 ? (*argv)[1] : "";

	for (size_t i = 0; i < ARRAY_SIZE(fuzzers); i++)
		if (!strncmp(first, OPTION, strlen(OPTION)) &&
		    !strcmp(first + strlen(OPTION), fuzzers[i].name))
			chosen = &fuzzers[i];
	if (chosen)
		return 0;
	fputs("Usage: fuzzer " OPTION "NAME [FLAG]... [FILE|DIRECTORY]...\nNames:", stderr);
	for (size_t i = 0; i < ARRAY_SIZE(fuzzers); i++)
		fprintf(stderr, " %s", fuzzers[i].name);
	fputc('\n', stderr);
	exit(STATUS_BAD_INPUT);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (chosen->reader)
		fuzz_file(chosen->reader, bytes, size);
	else
		chosen->of_bytes(bytes, size);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed)
{
	size_t mutated = chosen->reader && seed % 2 ? mutate_number(bytes, size, room, seed) : 0;

	return mutated ?: LLVMFuzzerMutate(bytes, size, room);
}
