/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The module's netlink family, with bare system calls and errnos, also for 32 bits. Children may
 * use all but find, exchange and open, which assert.
 */
#ifndef TESTS_SUPPORT_NETLINK_H
#define TESTS_SUPPORT_NETLINK_H

#include <linux/genetlink.h>
#include <linux/linkmmu_netlink.h>

#include "support/calls.h"

struct netlink {
	int fd;
	uint16_t family;
	int group;
};

union netlink_message {
	struct {
		struct nlmsghdr header;
		struct genlmsghdr genl;
	};
	char bytes[4096];
};

struct netlink_request {
	enum linkmmu_command command;
	uint64_t id; /* 0 for a dump */
	uint32_t l2_entries; /* for a set */
};

#define NETLINK_DUMP ((struct netlink_request){ .command = LINKMMU_CMD_GET })

void netlink_start(union netlink_message *message, uint16_t family, uint8_t command);
struct nlattr *netlink_put(union netlink_message *message, uint16_t type, const void *value,
			   size_t size);

/* The value of the first attribute of @type after the message's own header. */
const void *netlink_find(const union netlink_message *message, size_t own_header, uint16_t type);

/* For a request with one reply. Returns 0 or the errno in it. */
int netlink_exchange(const struct netlink *netlink, const union netlink_message *request,
		     union netlink_message *reply);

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
