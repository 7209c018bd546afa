// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "genl/message.h"

#include <string.h>

#include <netlink/genl/genl.h>

#include "util/macros.h"

/* Where an attribute's value lies in a struct. Tables of these go by attribute number. */
struct field {
	size_t offset;
	size_t size;
	bool is_string;
};

#define FIELD(type, member, string)                                            \
	{                                                                      \
		offsetof(type, member), sizeof(((type *)NULL)->member), string \
	}
#define MESSAGE_FIELD(member) FIELD(struct genl_message, member, false)

#define IS_STRING_U32 false
#define IS_STRING_U64 false
#define IS_STRING_STRING true
#define CONFIG_FIELD(NAME, type, member) \
	[LINKMMU_A_CONFIG_##NAME] = FIELD(struct linkmmu_config, member, IS_STRING_##type),
#define COUNTER_FIELD(NAME, name, member) \
	[LINKMMU_A_COUNTERS_##NAME] = FIELD(struct linkmmu_counters, member, false),

static const struct field config_fields[] = { LINKMMU_CONFIG_ATTRS(CONFIG_FIELD) };
static const struct field counter_fields[] = { LINKMMU_COUNTER_ATTRS(COUNTER_FIELD) };

static const struct field message_fields[] = {
	[LINKMMU_A_ID] = MESSAGE_FIELD(id),
	[LINKMMU_A_GPU] = MESSAGE_FIELD(gpu),
	[LINKMMU_A_NIC] = MESSAGE_FIELD(nic),
	[LINKMMU_A_PID] = MESSAGE_FIELD(pid),
	[LINKMMU_A_UID] = MESSAGE_FIELD(uid),
	[LINKMMU_A_COMM] = FIELD(struct genl_message, comm, true),
	[LINKMMU_A_RESETS] = MESSAGE_FIELD(resets),
	[LINKMMU_A_SEQUENCE] = MESSAGE_FIELD(sequence),
	[LINKMMU_A_TIME_PS] = MESSAGE_FIELD(fault.time_ps),
	[LINKMMU_A_NPA] = MESSAGE_FIELD(fault.npa),
	[LINKMMU_A_COUNT] = MESSAGE_FIELD(fault.count),
	[LINKMMU_A_STATION] = MESSAGE_FIELD(fault.station),
	[LINKMMU_A_SOURCE] = MESSAGE_FIELD(fault.source),
	[LINKMMU_A_OP] = MESSAGE_FIELD(fault.op),
	[LINKMMU_A_STATUS] = MESSAGE_FIELD(fault.status),
	[LINKMMU_A_CAUSE] = MESSAGE_FIELD(fault.cause),
};

__u64 *genl_counter(const struct linkmmu_counters *counters, int attribute)
{
	return (__u64 *)((char *)counters + counter_fields[attribute].offset);
}

static void decode_field(const struct nlattr *attribute, const struct field *fields, size_t count,
			 void *to)
{
	const struct field *field;

	if ((size_t)nla_type(attribute) >= count)
		return;
	field = &fields[nla_type(attribute)];
	if (field->is_string)
		nla_strlcpy((char *)to + field->offset, attribute, field->size);
	else
		nla_memcpy((char *)to + field->offset, attribute, (int)field->size);
}

static void decode_nest(const struct nlattr *nest, const struct field *fields, size_t count,
			void *to)
{
	struct nlattr *attribute;
	int left;

	nla_for_each_nested(attribute, nest, left)
		decode_field(attribute, fields, count, to);
}

void genl_decode(const struct nlmsghdr *header, struct genl_message *message)
{
	const struct genlmsghdr *generic = nlmsg_data(header);
	int left = genlmsg_attrlen(generic, 0);

	*message = (struct genl_message){
		.command = generic->cmd,
		.config.size = sizeof(message->config),
	};
	for (const struct nlattr *next = genlmsg_attrdata(generic, 0); nla_ok(next, left);
	     next = nla_next(next, &left)) {
		if (nla_type(next) == LINKMMU_A_CONFIG)
			decode_nest(next, config_fields, ARRAY_SIZE(config_fields),
				    &message->config);
		else if (nla_type(next) == LINKMMU_A_COUNTERS)
			decode_nest(next, counter_fields, ARRAY_SIZE(counter_fields),
				    &message->counters);
		else
			decode_field(next, message_fields, ARRAY_SIZE(message_fields), message);
	}
}

bool genl_change_give(struct genl_change *change, size_t offset, size_t size)
{
	bool found = false;

	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		size_t at = config_fields[type].offset;

		if (at >= offset && at < offset + size) {
			change->given[type] = true;
			found = true;
		}
	}
	return found;
}

bool genl_change_encode(const struct genl_change *change, struct nl_msg *request)
{
	struct nlattr *nest = nla_nest_start(request, LINKMMU_A_CONFIG | NLA_F_NESTED);

	if (!nest)
		return false;
	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		const struct field *field = &config_fields[type];
		const char *value = (const char *)&change->values + field->offset;
		size_t size = field->is_string ? strlen(value) + 1 : field->size;

		if (change->given[type] && nla_put(request, type, (int)size, value))
			return false;
	}
	return !nla_nest_end(request, nest);
}

size_t genl_setting_at(struct nlmsghdr *request, size_t byte)
{
	struct nlattr *nest = nlmsg_find_attr(request, GENL_HDRLEN, LINKMMU_A_CONFIG), *attribute;
	int left;

	if (!nest)
		return 0;
	nla_for_each_nested(attribute, nest, left)
		if ((size_t)((char *)attribute - (char *)request) == byte)
			return config_fields[nla_type(attribute)].offset;
	return 0;
}
