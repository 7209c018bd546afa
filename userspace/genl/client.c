// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "genl/client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "util/macros.h"

#define DATAGRAM_ROOM 32768
#define LONGEST_WAIT_MS 1000

/* Holds the opens and closes of several pods of 1024 GPUs. */
#define EVENT_QUEUE_BYTES (8 << 20)

/* One request and all that came back. */
struct exchange {
	struct nl_msg *request;
	struct genl_messages *replies;
	int cause; /* an errno */
	char explanation[128];
	size_t refused_field;
};

static int library_failed(int result, struct error *error)
{
	return error_failed(error, "cannot use generic netlink: %s", nl_geterror(result));
}

static int lacks_privilege(struct error *error)
{
	return error_failed(
		error,
		"this needs CAP_NET_ADMIN, since it reaches other users' Link MMUs: run it with sudo");
}

static int connect_socket(struct nl_sock **socket, struct error *error)
{
	int result;

	*socket = nl_socket_alloc();
	if (!*socket)
		return error_no_memory(error);
	result = genl_connect(*socket);
	return result ? library_failed(result, error) : 0;
}

int genl_client_open(struct genl_client *client, struct error *error)
{
	const int on = 1;
	int descriptor;

	*client = (struct genl_client){};
	if (connect_socket(&client->requests, error))
		return -1;
	nl_socket_set_msg_buf_size(client->requests, DATAGRAM_ROOM);

	client->family = genl_ctrl_resolve(client->requests, LINKMMU_FAMILY_NAME);
	if (client->family == -NLE_OBJ_NOTFOUND)
		return error_failed(
			error,
			"the module is not loaded, or this is not the initial network namespace: " LOAD_REMEDY);
	if (client->family < 0)
		return library_failed(client->family, error);

	descriptor = nl_socket_get_fd(client->requests);
	if (setsockopt(descriptor, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    setsockopt(descriptor, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)))
		return error_failed(error, "cannot ask netlink for reasons: %s", strerror(errno));
	return 0;
}

void genl_client_close(struct genl_client *client)
{
	nl_socket_free(client->requests);
	nl_socket_free(client->events);
}

static int take_reply(struct nl_msg *reply, void *context)
{
	struct exchange *exchange = context;
	struct genl_message *message = array_push(exchange->replies);

	if (!message)
		return -NLE_NOMEM;
	genl_decode(nlmsg_hdr(reply), message);
	return NL_OK;
}

static int take_refusal(struct sockaddr_nl *sender, struct nlmsgerr *refusal, void *context)
{
	struct nlmsghdr *header = (struct nlmsghdr *)((char *)refusal - NLMSG_HDRLEN);
	struct nlattr *text = nlmsg_find_attr(header, sizeof(*refusal), NLMSGERR_ATTR_MSG);
	struct nlattr *byte = nlmsg_find_attr(header, sizeof(*refusal), NLMSGERR_ATTR_OFFS);
	struct exchange *exchange = context;

	exchange->cause = -refusal->error;
	if (text)
		nla_strlcpy(exchange->explanation, text, sizeof(exchange->explanation));
	if (byte)
		exchange->refused_field = genl_setting_at(nlmsg_hdr(exchange->request),
							  nla_get_u32(byte));
	return NL_STOP;
}

static int take_end(struct nl_msg *message, void *ended)
{
	*(bool *)ended = true;
	return NL_STOP;
}

/* Returns 0 or an error of libnl's. */
static int converse(struct nl_sock *socket, struct exchange *exchange)
{
	struct nl_cb *callbacks = nl_cb_alloc(NL_CB_DEFAULT);
	bool ended = false;
	int result;

	if (!callbacks)
		return -NLE_NOMEM;
	nl_cb_set(callbacks, NL_CB_VALID, NL_CB_CUSTOM, take_reply, exchange);
	nl_cb_set(callbacks, NL_CB_ACK, NL_CB_CUSTOM, take_end, &ended);
	nl_cb_set(callbacks, NL_CB_FINISH, NL_CB_CUSTOM, take_end, &ended);
	nl_cb_err(callbacks, NL_CB_CUSTOM, take_refusal, exchange);

	result = nl_send_auto(socket, exchange->request);
	while (result >= 0 && !ended)
		result = nl_recvmsgs(socket, callbacks);
	nl_cb_put(callbacks);
	return result;
}

static int explain(int result, const struct exchange *exchange, struct error *error)
{
	int cause = exchange->cause;

	if (!cause)
		return result ? library_failed(result, error) : 0;
	if (cause == EPERM)
		return lacks_privilege(error);
	if (cause == ENOENT && !exchange->explanation[0])
		return error_failed(error, "the module was unloaded");
	error_set(error, exchange->refused_field ? STATUS_BAD_INPUT : STATUS_FAILED, "%s",
		  exchange->explanation[0] ? exchange->explanation : strerror(cause));
	return -1;
}

/* With @mmu NULL it is a dump. */
static int ask(struct genl_client *client, enum linkmmu_command command,
	       const struct genl_message *mmu, const struct genl_change *change,
	       struct exchange *exchange, struct error *error)
{
	struct nl_msg *request = nlmsg_alloc();
	int result = -NLE_NOMEM;

	exchange->request = request;
	if (request &&
	    genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, client->family, 0, mmu ? 0 : NLM_F_DUMP,
			command, LINKMMU_FAMILY_VERSION) &&
	    (!mmu || !nla_put_u64(request, LINKMMU_A_ID, mmu->id)) &&
	    (!change || genl_change_encode(change, request)))
		result = converse(client->requests, exchange);
	nlmsg_free(request);
	return explain(result, exchange, error);
}

int genl_client_list(struct genl_client *client, struct genl_messages *messages,
		     struct error *error)
{
	struct exchange exchange = { .replies = messages };

	messages->count = 0;
	return ask(client, LINKMMU_CMD_GET, NULL, NULL, &exchange, error);
}

static int change_one(struct genl_client *client, enum linkmmu_command command,
		      struct genl_message *mmu, const struct genl_change *change,
		      struct error *error)
{
	struct genl_messages replies = {};
	struct exchange exchange = { .replies = &replies };
	int result = ask(client, command, mmu, change, &exchange, error);

	if (replies.count)
		*mmu = replies.items[0];
	array_free(&replies);
	mmu->config.refused_field = exchange.refused_field;
	if (exchange.cause == ENOENT)
		return 0;
	return result ?: 1;
}

int genl_client_set(struct genl_client *client, struct genl_message *mmu,
		    const struct genl_change *change, struct error *error)
{
	return change_one(client, LINKMMU_CMD_SET, mmu, change, error);
}

int genl_client_flush(struct genl_client *client, struct genl_message *mmu, struct error *error)
{
	return change_one(client, LINKMMU_CMD_FLUSH, mmu, NULL, error);
}

int genl_client_subscribe(struct genl_client *client, struct error *error)
{
	const int bytes = EVENT_QUEUE_BYTES;
	int result, group;

	if (connect_socket(&client->events, error))
		return -1;
	group = genl_ctrl_resolve_grp(client->requests, LINKMMU_FAMILY_NAME, LINKMMU_MCGRP_EVENTS);
	if (group < 0)
		return library_failed(group, error);

	/* If this fails, so does the next step, or the usual queue has to do. */
	setsockopt(nl_socket_get_fd(client->events), SOL_SOCKET, SO_RCVBUFFORCE, &bytes,
		   sizeof(bytes));
	result = nl_socket_add_membership(client->events, group);
	if (result == -NLE_PERM)
		return lacks_privilege(error);
	return result ? library_failed(result, error) : 0;
}

static int receive_event(struct genl_client *client, struct genl_event *event, struct error *error)
{
	union {
		struct nlmsghdr header;
		char bytes[DATAGRAM_ROOM];
	} datagram;
	struct sockaddr_nl sender = {};
	socklen_t sender_size = sizeof(sender);
	ssize_t length = recvfrom(nl_socket_get_fd(client->events), &datagram, sizeof(datagram), 0,
				  (struct sockaddr *)&sender, &sender_size);

	if (length < 0 && errno != ENOBUFS)
		return error_failed(error, "cannot receive an event: %s", strerror(errno));
	event->overflowed = length < 0;

	/* Only the kernel has port 0. */
	if (sender.nl_pid || length < NLMSG_HDRLEN + (ssize_t)GENL_HDRLEN ||
	    !nlmsg_ok(&datagram.header, (int)length))
		return 0;
	genl_decode(&datagram.header, &event->message);
	if (client->sequence)
		event->lost = event->message.sequence - client->sequence - 1;
	client->sequence = event->message.sequence;
	return 0;
}

int genl_client_wait(struct genl_client *client, uint64_t most_ms, struct genl_event *event,
		     struct error *error)
{
	struct pollfd events = { .fd = nl_socket_get_fd(client->events), .events = POLLIN };
	int ready = poll(&events, 1, (int)min_u64(most_ms, LONGEST_WAIT_MS));

	*event = (struct genl_event){};
	if (ready > 0)
		return receive_event(client, event, error);
	if (ready < 0 && errno != EINTR)
		return error_failed(error, "cannot wait for an event: %s", strerror(errno));
	if (most_ms >= LONGEST_WAIT_MS &&
	    genl_ctrl_resolve(client->requests, LINKMMU_FAMILY_NAME) != client->family)
		return error_failed(error, "the module was unloaded");
	return 0;
}
