// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * An all-to-all with one process for each GPU, as under mpirun. Each owns a Link MMU, opens its
 * peers' by name, imports their handles and stores to them. It needs the module.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linkmmu.h>

#define MAX_GPUS 16
#define SHARE (16 * 1024) /* what each sends to each */
#define REQUEST 256
#define NPA LINKMMU_PAGE_1G

/* What MPI would give: a barrier, and a way to pass the handles round. */
struct job {
	pthread_barrier_t barrier;
	__u64 handles[MAX_GPUS][2];
};

static struct job *job;
static unsigned int gpus;

#define call(function, mmu, args) check(function(mmu, args), (args)->reason, #function)
#define check(result, reason, name)                                      \
	do {                                                             \
		int error = (result);                                    \
		if (error)                                               \
			errx(1, "%s: %s", name,                          \
			     (reason) ? linkmmu_reason_text(reason) :    \
					linkmmu_open_error_text(error)); \
	} while (0)

static uint32_t word_for(unsigned int from, unsigned int to, size_t index)
{
	return from << 24 | to << 16 | index;
}

static struct linkmmu_name name_of(unsigned int gpu)
{
	struct linkmmu_name name = { .size = sizeof(name) };

	snprintf(name.name, sizeof(name.name), "ranks-%d/gpu%u", getppid(), gpu);
	return name;
}

static struct linkmmu *offer(unsigned int rank, void *memory, struct linkmmu_export *export)
{
	struct linkmmu_config config = { .size = sizeof(config) };
	struct linkmmu_name name = name_of(rank);
	struct linkmmu_pin pin = { sizeof(pin), .length = gpus * SHARE,
				   .address = (uintptr_t)memory };
	struct linkmmu_map map = { sizeof(map), .rights = LINKMMU_RIGHT_WRITE,
				   .source = LINKMMU_ANY_SOURCE, .npa = NPA,
				   .length = LINKMMU_PAGE_2M };
	struct linkmmu *mmu;

	check(linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu), 0, LINKMMU_DEVICE);
	call(linkmmu_get_config, mmu, &config);
	config.gpu = rank;
	config.flags = LINKMMU_CONFIG_HOST_CLOCK | LINKMMU_CONFIG_TIMED_INVALIDATION;
	call(linkmmu_set_config, mmu, &config);
	call(linkmmu_pin, mmu, &pin);
	call(linkmmu_map, mmu, &map);
	*export = (struct linkmmu_export){ sizeof(*export), .npa = NPA, .length = pin.length };
	call(linkmmu_export, mmu, export);
	call(linkmmu_set_name, mmu, &name);
	memcpy(job->handles[rank], export->handle, sizeof(export->handle));
	return mmu;
}

/* Closing the peer's file ends the import. */
static void send_share(unsigned int rank, unsigned int to)
{
	struct linkmmu_import_handle import = { sizeof(import), .source = rank };
	struct linkmmu_name name = name_of(to);
	uint32_t words[SHARE / sizeof(uint32_t)];
	struct linkmmu_burst burst = { .count = 1,
				       .bytes = REQUEST,
				       .station = rank,
				       .source = rank,
				       .op = LINKMMU_OP_WRITE,
				       .flags = LINKMMU_BURST_NOW };
	struct linkmmu_submit submit = { sizeof(submit), .burst_size = sizeof(burst),
					 .bursts = (uintptr_t)&burst, .nr_bursts = 1 };
	struct linkmmu *peer;

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		words[i] = word_for(rank, to, i);
	check(linkmmu_open_name(&name, &peer), name.reason, name.name);
	memcpy(import.handle, job->handles[to], sizeof(import.handle));
	call(linkmmu_import_handle, peer, &import);
	submit.import_id = import.import_id;
	for (size_t at = 0; at < SHARE; at += REQUEST) {
		burst.npa = import.npa + rank * SHARE + at;
		burst.data = (uintptr_t)words + at;
		call(linkmmu_submit, peer, &submit);
	}
	linkmmu_close(peer);
}

static void take_back(struct linkmmu *mmu, const struct linkmmu_export *export)
{
	struct linkmmu_unmap unmap = { sizeof(unmap), .npa = NPA, .length = LINKMMU_PAGE_2M };
	struct linkmmu_unpin unpin = { sizeof(unpin), .length = export->length };
	struct linkmmu_unexport unexport = { sizeof(unexport), .flags = LINKMMU_UNEXPORT_REUSE,
					     .export_id = export->export_id };
	struct linkmmu_wait wait = { .size = sizeof(wait) };

	call(linkmmu_unmap, mmu, &unmap);
	wait.time_ps = unmap.done_ps;
	call(linkmmu_wait, mmu, &wait);
	call(linkmmu_unpin, mmu, &unpin);
	call(linkmmu_unexport, mmu, &unexport);
}

static int run_rank(unsigned int rank)
{
	static _Alignas(65536) uint32_t output[MAX_GPUS][SHARE / sizeof(uint32_t)];
	struct linkmmu_counters counters = { .size = sizeof(counters) };
	struct linkmmu_export export;
	struct linkmmu *mmu = offer(rank, output, &export);
	size_t wrong = 0;

	pthread_barrier_wait(&job->barrier);
	for (unsigned int step = 1; step < gpus; step++)
		send_share(rank, (rank + step) % gpus);
	pthread_barrier_wait(&job->barrier);
	take_back(mmu, &export);

	for (unsigned int from = 0; from < gpus; from++)
		for (size_t i = 0; from != rank && i < sizeof(*output) / sizeof(**output); i++)
			wrong += output[from][i] != word_for(from, rank, i);
	call(linkmmu_get_counters, mmu, &counters);
	printf("GPU %u: %llu stores, %llu L1 hits, %zu wrong words, %llu violations\n", rank,
	       counters.requests, counters.outcomes[LINKMMU_L1_HIT], wrong, counters.violations);
	linkmmu_close(mmu);
	return wrong || counters.violations;
}

int main(int argc, char **argv)
{
	pthread_barrierattr_t shared;
	char *end = "";
	int status;

	gpus = argc > 1 ? strtoul(argv[1], &end, 10) : 4;
	if (argc > 2 || *end || gpus < 2 || gpus > MAX_GPUS)
		errx(2, "usage: ranks [GPUS], from 2 to %d", MAX_GPUS);
	job = mmap(NULL, sizeof(*job), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (job == MAP_FAILED)
		err(1, "mmap");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&job->barrier, &shared, gpus);

	for (unsigned int rank = 0; rank < gpus; rank++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		/* If one fails, the others must not wait for it for ever. */
		if (!child)
			exit(prctl(PR_SET_PDEATHSIG, SIGKILL) ?: run_rank(rank));
	}
	while (wait(&status) > 0)
		if (status)
			return 1;
	return 0;
}
