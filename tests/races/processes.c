// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Files that outlive, or die with, the processes that use them. The observers watch it all. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "races/races.h"

#define GIFT_NPA PAGE_2M
#define GIFT "from the sender"

static void watched(void (*round)(struct linkmmu *mmu, struct dice *dice), uint64_t rounds)
{
	struct linkmmu *mmu = open_racing_file(), *last;
	struct dice dice = { .state = mix(race->seed) };
	struct crew outside;

	crew_start(&outside, observers, NULL, race->seed);
	outside.rest_us = 10000;
	for (uint64_t i = 0; i < rounds; i++)
		round(mmu, &dice);
	/* The last file may be gone, and each observer has to show that it works. */
	last = open_racing_file();
	crew_await(&outside, 1);
	linkmmu_close(last);
	crew_stop(&outside);
	crew_report(&outside);
	linkmmu_close(mmu);
}

static void check_usable(struct linkmmu *mmu, struct dice *dice)
{
	uint64_t sum = race->memory->sum;

	add_to_sum(mmu, dice);
	must(race->memory->sum > sum);
}

/* On a file of its own, if it has inherited none. */
static int work_for_ever(struct linkmmu *inherited)
{
	struct crew crew;

	crew_start(&crew, owners, inherited ?: open_racing_file(), race->seed + race->requests);
	return pause();
}

static void kill_a_client(struct linkmmu *mmu, struct dice *dice)
{
	static unsigned int killed;
	uint64_t requests = race->requests + roll(dice, 400);
	pid_t child = start_child(work_for_ever, killed++ % 2 ? mmu : NULL);

	while (race->requests <= requests) {
		must(!waitpid(child, NULL, WNOHANG));
		usleep(3000);
	}
	kill(child, SIGKILL);
	must(wait_for_child(child) == -SIGKILL);
	check_usable(mmu, dice);
}

void clients_are_killed_at_any_point(void **state)
{
	watched(kill_a_client, test_runs(0, 12, 5));
}

/* What it has pinned stays, in the memory of a process that is gone. */
static int work_for_a_while(struct linkmmu *inherited)
{
	struct crew crew;

	crew_start(&crew, owners, inherited, race->seed + race->requests);
	crew_await(&crew, 8);
	crew_stop(&crew);
	return 0;
}

static void fork_at_work(struct linkmmu *mmu, struct dice *dice)
{
	struct crew crew;

	crew_start(&crew, owners, mmu, roll(dice, UINT64_MAX));
	crew_await(&crew, 1);
	must(!wait_for_child(start_child(work_for_a_while, mmu)));
	crew_stop(&crew);
	must(race->memory->sum == race->added);
}

void parent_and_children_share_a_file(void **state)
{
	watched(fork_at_work, test_runs(0, 2, 1));
}

static int sockets[2];

struct sweep_job {
	struct msghdr message;
	struct iovec vector;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

/* Returns the place of the descriptor. */
static void *wrap(struct sweep_job *parcel)
{
	struct cmsghdr *header = (struct cmsghdr *)parcel->control;

	*parcel = (struct sweep_job){
		.message = { .msg_iov = &parcel->vector,
			     .msg_iovlen = 1,
			     .msg_control = parcel->control,
			     .msg_controllen = sizeof(parcel->control) },
		.vector = { &parcel->byte, 1 },
	};
	header->cmsg_len = CMSG_LEN(sizeof(int));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	return CMSG_DATA(header);
}

static int send_a_file(struct linkmmu *unused)
{
	static _Alignas(PAGE_4K) char gift[PAGE_4K] = GIFT;
	struct linkmmu_pin pin = valid_pin(GIFT_NPA, gift, PAGE_4K);
	struct linkmmu_map map = valid_map(GIFT_NPA, GIFT_NPA, PAGE_4K);
	struct linkmmu *mmu = open_racing_file();
	int fd = linkmmu_poll_fd(mmu);
	struct sweep_job parcel;

	must(!linkmmu_pin(mmu, &pin) && !linkmmu_map(mmu, &map));
	memcpy(wrap(&parcel), &fd, sizeof(fd));
	return sendmsg(sockets[0], &parcel.message, 0) != 1;
}

/* The file takes the place of that in @mmu. */
static void receive_the_file(struct linkmmu *mmu)
{
	char text[sizeof(GIFT)] = "";
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, GIFT_NPA, text, sizeof(text));
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	struct sweep_job parcel;
	void *place = wrap(&parcel);
	int fd;

	must(recvmsg(sockets[1], &parcel.message, 0) == 1);
	memcpy(&fd, place, sizeof(fd));
	must(dup2(fd, linkmmu_poll_fd(mmu)) >= 0 && !close(fd));
	must(!linkmmu_submit(mmu, &submit) && !strcmp(text, GIFT));
}

/* The sender is gone by the time that the file arrives. Some are never taken from the socket. */
static void pass_a_file(struct linkmmu *mmu, struct dice *dice)
{
	static unsigned int sent;

	must(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	must(!wait_for_child(start_child(send_a_file, NULL)));
	if (++sent % 4)
		receive_the_file(mmu);
	close(sockets[0]);
	close(sockets[1]);
	check_usable(mmu, dice);
}

void a_passed_file_is_closed_last_by_its_receiver(void **state)
{
	watched(pass_a_file, test_runs(0, 8, 4));
}
