// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "races/races.h"

#define STATIONS 4
#define BATCH 8
#define SPOTS 6

/* Returns true, or false for a refusal with @excuse. */
static bool call(struct linkmmu *mmu, unsigned int command, void *args, enum linkmmu_reason excuse)
{
	const struct abi_header *header = args;
	int error = linkmmu_ioctl(mmu, command, args);

	if (error && (!excuse || header->reason != excuse))
		give_up("command %u gave %d, \"%s\"", _IOC_NR(command), error,
			linkmmu_reason_text(header->reason));
	return !error;
}

/* An address whose mapping and memory come and go, each with page tables of its own. */
static uint64_t draw_spot(struct dice *dice)
{
	return PAGE_1G * (1 + roll(dice, SPOTS));
}

/* The bursts have one request each, spaced so that the clock moves on and fills arrive. */
static void submit(struct linkmmu *mmu, struct dice *dice, struct linkmmu_burst *bursts,
		   struct linkmmu_completion *completions)
{
	struct linkmmu_submit args = abi_submit(bursts, BATCH, completions, BATCH);
	struct linkmmu_burst *last = &bursts[BATCH - 1];

	for (int i = 0; i < BATCH; i++)
		bursts[i].station = roll(dice, STATIONS);
	call(mmu, LINKMMU_SUBMIT, &args, LINKMMU_OK);
	must(args.completions_done == BATCH);
	race->requests += BATCH;

	if (!one_in(dice, 4))
		return;
	*last = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	last->count = 16;
	last->interval_ps = 100 * NS;
	args = abi_submit(last, 1, NULL, 0);
	call(mmu, LINKMMU_SUBMIT, &args, LINKMMU_OK);
	race->requests += last->count;
}

struct linkmmu *open_racing_file(void)
{
	struct linkmmu_pin pin = valid_pin(0, race->memory, PAGE_4K);
	struct linkmmu_counters counters = { .size = sizeof(counters) };
	struct linkmmu_map map = valid_map(0, 0, PAGE_2M);
	struct linkmmu *mmu;

	if (linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu)) {
		must(race->loads);
		return NULL;
	}
	call(mmu, LINKMMU_PIN, &pin, LINKMMU_OK);
	call(mmu, LINKMMU_MAP, &map, LINKMMU_OK);
	call(mmu, LINKMMU_GET_COUNTERS, &counters, LINKMMU_OK);
	race->id = counters.id;
	return mmu;
}

bool add_to_sum(struct linkmmu *mmu, struct dice *dice)
{
	struct linkmmu_completion completions[BATCH];
	struct linkmmu_atomic adds[BATCH];
	struct linkmmu_burst bursts[BATCH];

	for (int i = 0; i < BATCH; i++) {
		adds[i] = (struct linkmmu_atomic){ .operand = 1 };
		bursts[i] = valid_burst(LINKMMU_OP_FETCH_ADD, 0, &adds[i], 8);
	}
	submit(mmu, dice, bursts, completions);
	race->added += BATCH;
	for (int i = 0; i < BATCH; i++)
		must(completions[i].status == LINKMMU_STATUS_OKAY);
	return adds[BATCH - 1].result - adds[0].result >= BATCH;
}

void draw_settings(struct dice *dice, struct linkmmu_config *config)
{
	config->l1.entries = pick(dice, 0, 2, 8, 32);
	config->l2.entries = pick(dice, 0, 2, 64, 512);
	config->l1.mshrs = pick(dice, 1, 16);
	config->pwc_entries[3] = pick(dice, 0, 2, 128);
	config->walkers = pick(dice, 1, 9);
	strcpy(config->l2.policy, one_in(dice, 2) ? "lru" : "srrip");
}

static bool add(struct worker *worker)
{
	add_to_sum(worker->crew->mmu, &worker->dice);
	return true;
}

/* Writes, and reads back what it wrote. */
static bool copy(struct worker *worker)
{
	uint64_t npa = offsetof(struct race_memory, copies[getpid() != race->parent]);
	uint64_t words[BATCH / 2][32], copies[BATCH / 2][32] = {};
	struct linkmmu_completion completions[BATCH];
	struct linkmmu_burst bursts[BATCH];

	for (int i = 0; i < BATCH / 2; i++, npa += sizeof(*words)) {
		memset(words[i], 1 + roll(&worker->dice, 255), sizeof(*words));
		bursts[i] = valid_burst(LINKMMU_OP_WRITE, npa, words[i], sizeof(*words));
		bursts[BATCH - 1 - i] = valid_burst(LINKMMU_OP_READ, npa, copies[i],
						    sizeof(*words));
	}
	submit(worker->crew->mmu, &worker->dice, bursts, completions);
	must(!memcmp(words, copies, sizeof(words)));
	return true;
}

/* Succeeds if data reached a spot. The rest fault, or go through stale entries. */
static bool store(struct worker *worker)
{
	struct linkmmu_completion completions[BATCH];
	struct linkmmu_burst bursts[BATCH];
	char data[512] = {};
	bool stored = false;

	for (int i = 0; i < BATCH; i++)
		bursts[i] = valid_burst(LINKMMU_OP_WRITE, draw_spot(&worker->dice), data,
					sizeof(data));
	submit(worker->crew->mmu, &worker->dice, bursts, completions);
	for (int i = 0; i < BATCH; i++)
		stored |= completions[i].status == LINKMMU_STATUS_OKAY;
	return stored;
}

static bool map(struct worker *worker)
{
	uint64_t spot = draw_spot(&worker->dice);
	struct linkmmu_map args = valid_map(spot, spot, pick(&worker->dice, PAGE_4K, PAGE_2M));

	args.flags |= pick(&worker->dice, 0, LINKMMU_MAP_NO_INVALIDATE);
	return call(worker->crew->mmu, LINKMMU_MAP, &args, LINKMMU_ERR_OVERLAP);
}

static bool unmap(struct worker *worker)
{
	struct linkmmu_unmap args = valid_unmap(draw_spot(&worker->dice), PAGE_2M);

	args.flags |= pick(&worker->dice, 0, LINKMMU_MAP_NO_INVALIDATE);
	return call(worker->crew->mmu, LINKMMU_UNMAP, &args, LINKMMU_ERR_UNMAPPED);
}

static bool invalidate(struct worker *worker)
{
	struct linkmmu_invalidate args = valid_invalidate(draw_spot(&worker->dice), PAGE_4K);

	if (one_in(&worker->dice, 8))
		args = valid_invalidate(0, LINKMMU_WHOLE_SPACE);
	return call(worker->crew->mmu, LINKMMU_INVALIDATE, &args, LINKMMU_OK);
}

/* The pin is all that keeps the page, so that a use after the unpin is one after free. */
static bool pin(struct worker *worker)
{
	void *page = mmap(NULL, PAGE_4K, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			  0);
	struct linkmmu_pin args = valid_pin(draw_spot(&worker->dice), page, PAGE_4K);
	bool pinned = call(worker->crew->mmu, LINKMMU_PIN, &args, LINKMMU_ERR_PINNED);

	munmap(page, PAGE_4K);
	return pinned;
}

static bool unpin(struct worker *worker)
{
	struct linkmmu_unpin args = valid_unpin(draw_spot(&worker->dice), PAGE_4K);

	return call(worker->crew->mmu, LINKMMU_UNPIN, &args, LINKMMU_ERR_NOT_PINNED);
}

static bool read_faults(struct worker *worker)
{
	struct pollfd readable = { .fd = linkmmu_poll_fd(worker->crew->mmu), .events = POLLIN };
	struct linkmmu_fault faults[16];
	int count;

	poll(&readable, 1, 10);
	count = linkmmu_read_faults(worker->crew->mmu, faults, ARRAY_SIZE(faults));
	must(count >= 0);
	for (int i = 1; i < count; i++)
		must(faults[i].sequence > faults[i - 1].sequence && faults[i].npa >= PAGE_1G);
	return count;
}

static bool reset(struct worker *worker)
{
	struct linkmmu_reset args = { .size = sizeof(args) };

	return call(worker->crew->mmu, LINKMMU_RESET, &args, LINKMMU_OK);
}

static bool configure(struct worker *worker)
{
	struct linkmmu_config config = { .size = sizeof(config) };

	call(worker->crew->mmu, LINKMMU_GET_CONFIG, &config, LINKMMU_OK);
	draw_settings(&worker->dice, &config);
	config.stations = STATIONS + roll(&worker->dice, 3);
	return call(worker->crew->mmu, LINKMMU_SET_CONFIG, &config, LINKMMU_OK);
}

/* Puts a new file under the descriptor. Whoever leaves the old one last has to release it. */
static bool close_file(struct worker *worker)
{
	struct linkmmu *fresh = open_racing_file();

	must(dup3(linkmmu_poll_fd(fresh), linkmmu_poll_fd(worker->crew->mmu), O_CLOEXEC) >= 0);
	linkmmu_close(fresh);
	return true;
}

const struct actor owners[] = {
	{ "add", add, 2, 0 },
	{ "add", add, 2, 0 },
	{ "copy", copy, 2, 0 },
	{ "store", store, 4, 0 },
	{ "map", map, 3, 0 },
	{ "unmap", unmap, 3, 0 },
	{ "invalidate", invalidate, 2, 1 },
	{ "pin", pin, 4, 0 },
	{ "unpin", unpin, 4, 0 },
	{ "read faults", read_faults, 4, 0 },
	{ "reset", reset, 8, 4 },
	{ "configure", configure, 12, 3 },
	{ "close", close_file, 24, 12 },
	{},
};
