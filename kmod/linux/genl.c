// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <net/genetlink.h>

#include "counters.h"
#include "genl.h"
#include "genl_config.h"
#include "retune.h"

/* Linux 6.8 gave groups flags of their own, and stable kernels took them over one by one. */
#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN GENL_UNS_ADMIN_PERM
#endif

#define EVENTS_GROUP 0
#define REGISTER_TRIES 10

/* Notifications are charged to a listener by their room, so they get no more than they need. */
#define SHORT_MESSAGE_SIZE 160
#define STATE_MESSAGE_SIZE                                                           \
	(SHORT_MESSAGE_SIZE + LINKMMU_A_COUNTERS_MAX * nla_total_size(sizeof(u64)) + \
	 LINKMMU_A_CONFIG_MAX * nla_total_size(LINKMMU_NAME_SIZE))

static struct genl_family family;

static int put_u64(struct sk_buff *message, int type, u64 value)
{
	return nla_put(message, type, sizeof(value), &value);
}

static bool put_counters(struct sk_buff *message, const struct linkmmu_counters *counters)
{
	struct nlattr *nest = nla_nest_start(message, LINKMMU_A_COUNTERS);

	if (!nest)
		return false;
	for (int type = 1; type <= LINKMMU_A_COUNTERS_MAX; type++)
		if (put_u64(message, type, lmmu_counter(counters, type)))
			return false;
	nla_nest_end(message, nest);
	return true;
}

static bool put_identity(struct sk_buff *message, struct lmmu_instance *instance)
{
	return !put_u64(message, LINKMMU_A_ID, instance->id) &&
	       !nla_put_u32(message, LINKMMU_A_PID, instance->owner.pid) &&
	       !nla_put_u32(message, LINKMMU_A_UID, instance->owner.uid) &&
	       !nla_put_string(message, LINKMMU_A_COMM, instance->owner.comm);
}

static bool put_label(struct sk_buff *message, const struct linkmmu_config *config)
{
	return !nla_put_u32(message, LINKMMU_A_GPU, config->gpu) &&
	       !nla_put_u32(message, LINKMMU_A_NIC, lmmu_is_nic(config));
}

static bool put_state(struct sk_buff *message, struct lmmu_instance *instance)
{
	struct lmmu_state state;

	lmmu_instance_read_state(instance, &state);
	return put_identity(message, instance) && put_label(message, &state.config) &&
	       !put_u64(message, LINKMMU_A_RESETS, state.resets) &&
	       !lmmu_config_put(message, &state.config) && put_counters(message, &state.counters);
}

/* Requests */

static int put_reply(struct sk_buff *message, u32 port, const struct nlmsghdr *request, int flags,
		     struct lmmu_instance *instance)
{
	const struct genlmsghdr *asked = nlmsg_data(request);
	void *header = genlmsg_put(message, port, request->nlmsg_seq, &family, flags, asked->cmd);

	if (!header || !put_state(message, instance)) {
		genlmsg_cancel(message, header);
		return -EMSGSIZE;
	}
	genlmsg_end(message, header);
	return 0;
}

/* Ids are never reused, so a cursor is enough, and a dump never has to start again. */
static int dump_instances(struct sk_buff *message, struct netlink_callback *callback)
{
	struct lmmu_instance *instance;
	int error = 0;

	/* The policy is that of a single get. Ignoring its id would rule out filters for good. */
	if (nlmsg_attrlen(callback->nlh, GENL_HDRLEN)) {
		NL_SET_ERR_MSG(callback->extack, "a dump takes no attributes");
		return -EINVAL;
	}
	while (!error && (instance = lmmu_instance_get_from(callback->args[0]))) {
		error = put_reply(message, NETLINK_CB(callback->skb).portid, callback->nlh,
				  NLM_F_MULTI, instance);
		if (!error)
			callback->args[0] = instance->id + 1;
		lmmu_instance_put(instance);
	}
	return message->len ?: error;
}

static int refuse_id(struct genl_info *info, int error)
{
	const struct nlattr *id = info->attrs[LINKMMU_A_ID];

	if (error == -EBUSY)
		NL_SET_ERR_MSG_ATTR(info->extack, id, "its owner is in a call that does not end");
	else
		NL_SET_ERR_MSG_ATTR(info->extack, id, "no such Link MMU is open");
	return error;
}

static int change_instance(struct lmmu_instance *instance, struct genl_info *info)
{
	int error = lmmu_instance_visit(instance);
	struct mem_cgroup *own_memcg;

	if (error)
		return refuse_id(info, error);
	own_memcg = set_active_memcg(instance->owner.memcg);
	if (info->genlhdr->cmd == LINKMMU_CMD_SET)
		error = lmmu_config_change(instance->mmu, info->attrs[LINKMMU_A_CONFIG],
					   info->extack);
	else
		lmmu_flush(instance->mmu);
	set_active_memcg(own_memcg);
	lmmu_instance_publish_config(instance);
	lmmu_instance_leave(instance);
	return error;
}

static int serve_instance(struct lmmu_instance *instance, struct genl_info *info)
{
	/* First, so that a lack of memory shows before anything has changed. */
	struct sk_buff *reply = genlmsg_new(STATE_MESSAGE_SIZE, GFP_KERNEL);
	int error = 0;

	if (!reply)
		return -ENOMEM;
	if (info->genlhdr->cmd != LINKMMU_CMD_GET)
		error = change_instance(instance, info);
	if (!error)
		error = put_reply(reply, info->snd_portid, info->nlhdr, 0, instance);
	if (!error)
		return genlmsg_reply(reply, info);
	nlmsg_free(reply);
	return error;
}

static int serve_request(struct sk_buff *request, struct genl_info *info)
{
	struct lmmu_instance *instance;
	int error;

	if (GENL_REQ_ATTR_CHECK(info, LINKMMU_A_ID) ||
	    (info->genlhdr->cmd == LINKMMU_CMD_SET && GENL_REQ_ATTR_CHECK(info, LINKMMU_A_CONFIG)))
		return -EINVAL;
	instance = lmmu_instance_get(nla_get_u64(info->attrs[LINKMMU_A_ID]));
	if (!instance)
		return refuse_id(info, -ENOENT);
	error = serve_instance(instance, info);
	lmmu_instance_put(instance);
	return error;
}

/* Notifications */

/* Held from numbering to sending, so that listeners get the numbers in order. */
static DEFINE_SPINLOCK(sequence_lock);
static u64 sequence;

static bool has_listeners(void)
{
	return genl_has_listeners(&family, &init_net, EVENTS_GROUP);
}

static struct sk_buff *start_notification(enum linkmmu_command command, size_t size, gfp_t flags)
{
	struct sk_buff *message = genlmsg_new(size, flags | __GFP_NOWARN);

	if (message)
		genlmsg_put(message, 0, 0, &family, 0, command);
	return message;
}

/* Takes a number even for a message that is not @complete, so that its loss shows. */
static void send_notification(struct sk_buff *message, bool complete)
{
	spin_lock(&sequence_lock);
	sequence++;
	if (complete && !put_u64(message, LINKMMU_A_SEQUENCE, sequence)) {
		nlmsg_end(message, nlmsg_hdr(message));
		genlmsg_multicast(&family, message, 0, EVENTS_GROUP, GFP_ATOMIC);
	} else {
		nlmsg_free(message);
	}
	spin_unlock(&sequence_lock);
}

void lmmu_genl_notify_open(struct lmmu_instance *instance)
{
	struct sk_buff *message;

	if (!has_listeners())
		return;
	message = start_notification(LINKMMU_CMD_OPEN_NTF, SHORT_MESSAGE_SIZE, GFP_KERNEL);
	send_notification(message, message && put_identity(message, instance));
}

void lmmu_genl_notify_close(struct lmmu_instance *instance)
{
	struct sk_buff *message;

	if (!has_listeners())
		return;
	message = start_notification(LINKMMU_CMD_CLOSE_NTF, STATE_MESSAGE_SIZE, GFP_KERNEL);
	send_notification(message, message && put_state(message, instance));
}

static bool put_fault(struct sk_buff *message, const struct lmmu *mmu,
		      const struct linkmmu_burst *burst, const struct linkmmu_completion *done)
{
	return !put_u64(message, LINKMMU_A_ID, mmu->id) && put_label(message, &mmu->config) &&
	       !put_u64(message, LINKMMU_A_TIME_PS, burst->time_ps) &&
	       !put_u64(message, LINKMMU_A_NPA, burst->npa) &&
	       !nla_put_u32(message, LINKMMU_A_COUNT, done->count) &&
	       !nla_put_u32(message, LINKMMU_A_STATION, burst->station) &&
	       !nla_put_u32(message, LINKMMU_A_SOURCE, burst->source) &&
	       !nla_put_u32(message, LINKMMU_A_OP, burst->op) &&
	       !nla_put_u32(message, LINKMMU_A_STATUS, done->status) &&
	       !nla_put_u32(message, LINKMMU_A_CAUSE, done->cause);
}

void lmmu_notify_fault(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		       const struct linkmmu_completion *done)
{
	struct sk_buff *message;

	if (!has_listeners())
		return;
	message = start_notification(LINKMMU_CMD_FAULT_NTF, SHORT_MESSAGE_SIZE, GFP_NOWAIT);
	send_notification(message, message && put_fault(message, mmu, burst, done));
}

/* The family */

static const struct nla_policy id_policy[] = {
	[LINKMMU_A_ID] = { .type = NLA_U64 },
};

static const struct nla_policy set_policy[] = {
	[LINKMMU_A_ID] = { .type = NLA_U64 },
	[LINKMMU_A_CONFIG] = NLA_POLICY_NESTED(lmmu_config_policy),
};

#define OPERATION(command, attributes, dump)                                                 \
	{                                                                                    \
		.cmd = command, .flags = GENL_ADMIN_PERM, .policy = attributes,              \
		.maxattr = ARRAY_SIZE(attributes) - 1, .doit = serve_request, .dumpit = dump \
	}

static const struct genl_ops operations[] = {
	OPERATION(LINKMMU_CMD_GET, id_policy, dump_instances),
	OPERATION(LINKMMU_CMD_SET, set_policy, NULL),
	OPERATION(LINKMMU_CMD_FLUSH, id_policy, NULL),
};

static const struct genl_multicast_group groups[] = {
	[EVENTS_GROUP] = { .name = LINKMMU_MCGRP_EVENTS, .flags = GENL_MCAST_CAP_NET_ADMIN },
};

static struct genl_family family = {
	.name = LINKMMU_FAMILY_NAME,
	.version = LINKMMU_FAMILY_VERSION,
	.module = THIS_MODULE,
	.parallel_ops = true, /* or a wait for one owner would stop other families too */
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

/*
 * The privilege is checked when a socket joins, and some kernels let anyone join a group
 * that no family has yet. Only unregistering throws such a socket out.
 */
int lmmu_genl_register(void)
{
	for (int tries = 0; tries < REGISTER_TRIES; tries++) {
		int error = genl_register_family(&family);

		if (error || !has_listeners())
			return error;
		genl_unregister_family(&family);
	}
	pr_err("linkmmu: a socket keeps joining the netlink group before it exists\n");
	return -EBUSY;
}

void lmmu_genl_unregister(void)
{
	genl_unregister_family(&family);
}
