// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/netlink.h"

#include <sys/socket.h>

void netlink_start(union netlink_message *message, uint16_t family, uint8_t command)
{
	memset(message, 0, sizeof(*message));
	message->header.nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN);
	message->header.nlmsg_type = family;
	message->header.nlmsg_flags = NLM_F_REQUEST;
	message->genl.cmd = command;
}

struct nlattr *netlink_put(union netlink_message *message, uint16_t type, const void *value,
			   size_t size)
{
	struct nlattr *attribute = (struct nlattr *)(message->bytes + message->header.nlmsg_len);

	*attribute = (struct nlattr){ .nla_len = NLA_HDRLEN + size, .nla_type = type };
	memcpy(attribute + 1, value, size);
	message->header.nlmsg_len += NLA_ALIGN(attribute->nla_len);
	return attribute;
}

static const void *find_from(const union netlink_message *message, const char *at, uint16_t type)
{
	while (at < message->bytes + message->header.nlmsg_len) {
		const struct nlattr *attribute = (const struct nlattr *)at;

		if ((attribute->nla_type & NLA_TYPE_MASK) == type)
			return attribute + 1;
		at += NLA_ALIGN(attribute->nla_len);
	}
	fail_msg("the reply lacks attribute %u", type);
	return NULL;
}

const void *netlink_find(const union netlink_message *message, size_t own_header, uint16_t type)
{
	return find_from(message, message->bytes + NLMSG_LENGTH(own_header), type);
}

int netlink_exchange(const struct netlink *netlink, const union netlink_message *request,
		     union netlink_message *reply)
{
	assert_return_code(send(netlink->fd, request, request->header.nlmsg_len, 0), errno);
	assert_return_code(recv(netlink->fd, reply, sizeof(*reply), 0), errno);
	if (reply->header.nlmsg_type != NLMSG_ERROR)
		return 0;
	return -((struct nlmsgerr *)NLMSG_DATA(&reply->header))->error;
}

struct netlink netlink_open(void)
{
	struct netlink netlink = netlink_reopen(&(struct netlink){});
	union netlink_message request, reply;
	const char *group;

	netlink_start(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	netlink_put(&request, CTRL_ATTR_FAMILY_NAME, LINKMMU_FAMILY_NAME,
		    sizeof(LINKMMU_FAMILY_NAME));
	assert_int_equal(netlink_exchange(&netlink, &request, &reply), 0);
	netlink.family = *(const uint16_t *)netlink_find(&reply, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID);

	/* The first group is the only one. */
	group = find_from(&reply, netlink_find(&reply, GENL_HDRLEN, CTRL_ATTR_MCAST_GROUPS), 1);
	netlink.group = *(const uint32_t *)find_from(&reply, group, CTRL_ATTR_MCAST_GRP_ID);
	return netlink;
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
	union netlink_message message;

	netlink_start(&message, netlink->family, request.command);
	if (request.id)
		netlink_put(&message, LINKMMU_A_ID, &request.id, sizeof(request.id));
	else
		message.header.nlmsg_flags |= NLM_F_DUMP;
	if (request.command == LINKMMU_CMD_SET) {
		struct nlattr *nest = netlink_put(&message, LINKMMU_A_CONFIG | NLA_F_NESTED, "", 0);
		struct nlattr *entries = netlink_put(&message, LINKMMU_A_CONFIG_L2_ENTRIES,
						     &request.l2_entries, sizeof(uint32_t));

		nest->nla_len += entries->nla_len;
	}
	return send(netlink->fd, &message, message.header.nlmsg_len, 0) < 0 ? errno : 0;
}

int netlink_drain(const struct netlink *netlink)
{
	static _Alignas(struct nlmsghdr) char datagram[32768];
	int messages = 0, error = 0, left;

	while ((left = recv(netlink->fd, datagram, sizeof(datagram), 0)) > 0) {
		for (struct nlmsghdr *at = (void *)datagram; NLMSG_OK(at, (size_t)left);
		     at = NLMSG_NEXT(at, left)) {
			if (at->nlmsg_type == NLMSG_ERROR || at->nlmsg_type == NLMSG_DONE)
				error = *(int *)NLMSG_DATA(at);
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
