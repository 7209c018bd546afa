/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The module's netlink family, with bare system calls and errnos. Children may use all but open. */
#ifndef TESTS_SUPPORT_NETLINK_H
#define TESTS_SUPPORT_NETLINK_H

#include <linux/linkmmu_netlink.h>

#include "support/calls.h"

struct netlink {
	int fd;
	uint16_t family;
	int group;
};

struct netlink_request {
	enum linkmmu_command command;
	uint64_t id; /* 0 for a dump */
	uint32_t l2_entries; /* for a set */
};

#define NETLINK_DUMP ((struct netlink_request){ .command = LINKMMU_CMD_GET })

struct netlink netlink_open(void);

/* Another socket, with the credentials and the namespaces that the caller has now. */
struct netlink netlink_reopen(const struct netlink *netlink);

/* These return 0 or an errno. A send is one system call, and has been served when it returns. */
int netlink_join(const struct netlink *netlink);
int netlink_send(const struct netlink *netlink, struct netlink_request request);

/* Takes all that waits. Returns how many messages of the family there were, or minus an errno. */
int netlink_drain(const struct netlink *netlink);

/* A send and a drain. */
int netlink_ask(const struct netlink *netlink, struct netlink_request request);

#endif /* TESTS_SUPPORT_NETLINK_H */
