// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/netlink.h"

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

struct __attribute__((packed)) message {
	struct nlmsghdr header;
	struct genlmsghdr genl;
	struct nlattr id_attribute;
	uint64_t id;
	struct nlattr config_attribute;
	struct nlattr entries_attribute;
	uint32_t entries;
};

struct netlink netlink_open(void)
{
	struct nl_sock *resolver = nl_socket_alloc();
	int family, group;

	assert_int_equal(genl_connect(resolver), 0);
	family = genl_ctrl_resolve(resolver, LINKMMU_FAMILY_NAME);
	group = genl_ctrl_resolve_grp(resolver, LINKMMU_FAMILY_NAME, LINKMMU_MCGRP_EVENTS);
	nl_socket_free(resolver);
	assert_true(family > 0 && group > 0);
	return netlink_reopen(&(struct netlink){ .family = family, .group = group });
}

struct netlink netlink_reopen(const struct netlink *netlink)
{
	struct sockaddr_nl any_port = { .nl_family = AF_NETLINK };
	struct netlink another = *netlink;

	another.fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_GENERIC);
	if (bind(another.fd, (struct sockaddr *)&any_port, sizeof(any_port)))
		another.fd = -1;
	return another;
}

int netlink_join(const struct netlink *netlink)
{
	if (setsockopt(netlink->fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &netlink->group,
		       sizeof(netlink->group)))
		return errno;
	return 0;
}

int netlink_send(const struct netlink *netlink, struct netlink_request request)
{
	const uint16_t entries_size = NLA_HDRLEN + sizeof(request.l2_entries);
	struct message message = {
		.header.nlmsg_len = sizeof(message),
		.header.nlmsg_type = netlink->family,
		.header.nlmsg_flags = NLM_F_REQUEST,
		.genl = { .cmd = request.command, .version = LINKMMU_FAMILY_VERSION },
		.id_attribute = { NLA_HDRLEN + sizeof(request.id), LINKMMU_A_ID },
		.id = request.id,
		.config_attribute = { NLA_HDRLEN + entries_size, LINKMMU_A_CONFIG | NLA_F_NESTED },
		.entries_attribute = { entries_size, LINKMMU_A_CONFIG_L2_ENTRIES },
		.entries = request.l2_entries,
	};

	if (!request.id) {
		message.header.nlmsg_flags |= NLM_F_DUMP;
		message.header.nlmsg_len = offsetof(struct message, id_attribute);
	} else if (request.command != LINKMMU_CMD_SET) {
		message.header.nlmsg_len = offsetof(struct message, config_attribute);
	}
	return send(netlink->fd, &message, message.header.nlmsg_len, 0) < 0 ? errno : 0;
}

int netlink_drain(const struct netlink *netlink)
{
	static _Alignas(struct nlmsghdr) char datagram[32768];
	int messages = 0, error = 0, left;

	while ((left = recv(netlink->fd, datagram, sizeof(datagram), 0)) > 0) {
		for (struct nlmsghdr *at = (void *)datagram; nlmsg_ok(at, left);
		     at = nlmsg_next(at, &left)) {
			if (at->nlmsg_type == NLMSG_ERROR || at->nlmsg_type == NLMSG_DONE)
				error = *(int *)nlmsg_data(at);
			messages += at->nlmsg_type == netlink->family;
		}
	}
	if (errno != EAGAIN)
		return -errno;
	return error ?: messages;
}

int netlink_ask(const struct netlink *netlink, struct netlink_request request)
{
	return -netlink_send(netlink, request) ?: netlink_drain(netlink);
}
