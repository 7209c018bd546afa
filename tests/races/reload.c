// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "races/races.h"

#define SHORT_REST_US 150000
#define LONGEST_REST_US 1000000

struct image {
	void *bytes;
	size_t size;
};

/* Once, since the guest's files are slow. */
static struct image map_module(void)
{
	struct image image;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/linkmmu.ko", getenv("LINKMMU_MODULE_DIR") ?: "build");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fail_msg("%s: %s", path, strerror(errno));
	image.size = lseek(fd, 0, SEEK_END);
	image.bytes = mmap(NULL, image.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	assert_ptr_not_equal(image.bytes, MAP_FAILED);
	close(fd);
	return image;
}

static bool try_to_unload(void)
{
	if (!syscall(SYS_delete_module, "linkmmu", O_NONBLOCK))
		return true;
	must(errno == EWOULDBLOCK);
	return false;
}

/* Waits until every user has succeeded. */
static void use_module(struct crew *users, struct dice *dice, uint64_t round)
{
	struct linkmmu *mmu = open_racing_file();
	int holder;

	must(mmu);
	add_to_sum(mmu, dice);
	crew_await(users, 1);

	/* Each of these holds the module by itself, the last two after the file has gone. */
	if (round % 3 == 0)
		holder = dup(linkmmu_poll_fd(mmu));
	else
		holder = round % 3 == 1 ? open_request_counter() : open_listing("tlbs");
	must(holder >= 0);
	linkmmu_close(mmu);
	must(!try_to_unload());
	close(holder);
}

/* It takes the first gap that the users leave, and they are asked to leave ever longer ones. */
static void unload_module(struct crew *users)
{
	while (!try_to_unload()) {
		users->rest_us = min_u64(users->rest_us + users->rest_us / 8, LONGEST_REST_US);
		usleep(2000);
	}
	users->rest_us = SHORT_REST_US;
	must(access(LINKMMU_DEVICE, F_OK) && access("/sys/kernel/debug/linkmmu", F_OK));
}

void the_module_comes_and_goes_under_its_users(void **state)
{
	uint64_t rounds = test_runs(0, 4, 20);
	struct dice dice = { .state = mix(race->seed) };
	struct image image = map_module();
	struct crew users;

	race->loads = 1;
	crew_start(&users, observers, NULL, race->seed);
	users.rest_us = SHORT_REST_US;
	for (uint64_t round = 0; round < rounds; round++) {
		/* In the other rounds it goes at once, in the middle of what the users are at. */
		if (round < 3 || round % 20 == 19)
			use_module(&users, &dice, round);
		unload_module(&users);
		must(!syscall(SYS_init_module, image.bytes, image.size, ""));
		race->loads++;
		crew_count_anew(&users);
	}
	crew_stop(&users);
	crew_report(&users);
	munmap(image.bytes, image.size);
	assert_int_equal(race->memory->sum, race->added);
}
