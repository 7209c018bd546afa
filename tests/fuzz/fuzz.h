/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "experiment/experiment.h"

/* What libFuzzer calls. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed);

/* Its own mutations. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

/* Ends the program, which makes libFuzzer save the input. */
PRINTF_LIKE(1, 2) _Noreturn void finding(const char *format, ...);

#define require(condition) \
	((condition) ? (void)0 : finding("%s:%d: not true: %s", __FILE__, __LINE__, #condition))

void fuzz_core(const uint8_t *bytes, size_t size);
void fuzz_ioctls(const uint8_t *bytes, size_t size);

/* Fails if the file is refused. If not, it adds to @digest what the file was taken to mean. */
typedef int file_reader(const char *path, uint64_t *digest, struct error *error);

file_reader fuzz_config, fuzz_replay, fuzz_msccl, fuzz_matrix, fuzz_model, fuzz_routing,
	fuzz_resume;
file_reader fuzz_scenario;
file_reader fuzz_nccl_log, fuzz_kineto, fuzz_chakra, fuzz_groups;

void fuzz_file(file_reader *reader, const uint8_t *bytes, size_t size);

/* Returns the new size, or 0 if it changed nothing. */
size_t mutate_number(uint8_t *text, size_t size, size_t room, unsigned int seed);

static inline void digest_add(uint64_t *digest, uint64_t value)
{
	*digest = (*digest ^ value) * 0x100000001b3 + 1;
}

void digest_add_text(uint64_t *digest, const char *text);

const struct settings *default_settings(void);

/* One iteration with --verify, on the local backend, with the default settings. */
struct experiment_spec default_experiment(workload_builder *build);

/* Builds it, and runs it if it is small. Only bad input may stop either. */
int try_experiment(const struct experiment_spec *spec, uint64_t *digest, struct error *error);

#endif /* TESTS_FUZZ_H */
