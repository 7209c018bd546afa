// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Netlink requests that no library would send, for every command and every attribute. */
#include <sys/socket.h>
#include <unistd.h>

#include "abi/suites.h"
#include "support/fields.h"
#include "support/netlink.h"

static struct {
	struct scene scene;
	uint64_t id;
	struct netlink netlink;
} target;

static int open_target(void **state)
{
	const int on = 1;
	int fd;

	scene_open(&target.scene);
	target.id = test_counters(target.scene.mmu).id;
	target.netlink = netlink_open();
	fd = target.netlink.fd;
	assert_return_code(setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)), errno);
	assert_return_code(setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)), errno);
	return 0;
}

static int close_target(void **state)
{
	scene_close(&target.scene);
	return close(target.netlink.fd);
}

/* The error must point at @culprit, if there is one. */
static void assert_refused(const union netlink_message *request, int error,
			   const struct nlattr *culprit)
{
	struct linkmmu_config before = test_config(target.scene.mmu), after;
	union netlink_message reply;
	int actual = netlink_exchange(&target.netlink, request, &reply);

	if (actual != error)
		fail_msg("command %u with attribute %u of %u bytes gave errno %d, not %d",
			 request->genl.cmd, culprit ? culprit->nla_type : 0,
			 culprit ? culprit->nla_len : 0, actual, error);
	if (culprit) {
		const uint32_t *offset = netlink_find(&reply, sizeof(struct nlmsgerr),
						      NLMSGERR_ATTR_OFFS);

		assert_int_equal(*offset, (const char *)culprit - request->bytes);
	}
	after = test_config(target.scene.mmu);
	assert_memory_equal(&before, &after, sizeof(before));
	assert_int_equal(test_counters(target.scene.mmu).outside_changes, 0);
}

static void assert_served(const union netlink_message *request)
{
	union netlink_message reply;

	assert_int_equal(netlink_exchange(&target.netlink, request, &reply), 0);
	assert_memory_equal(netlink_find(&reply, GENL_HDRLEN, LINKMMU_A_ID), &target.id,
			    sizeof(target.id));
}

/* Valid. A set changes the seed, and ends in its nest. Returns the last attribute. */
static struct nlattr *start_request(union netlink_message *request, enum linkmmu_command command)
{
	const uint64_t seed = 99;
	struct nlattr *last;

	netlink_start(request, target.netlink.family, command);
	last = netlink_put(request, LINKMMU_A_ID, &target.id, sizeof(target.id));
	if (command == LINKMMU_CMD_SET) {
		last = netlink_put(request, LINKMMU_A_CONFIG | NLA_F_NESTED, "", 0);
		last->nla_len +=
			netlink_put(request, LINKMMU_A_CONFIG_SEED, &seed, sizeof(seed))->nla_len;
	}
	return last;
}

static struct nlattr *start_set(union netlink_message *request, int type, const void *value,
				size_t size)
{
	struct nlattr *nest = start_request(request, LINKMMU_CMD_SET);
	struct nlattr *setting = netlink_put(request, type, value, size);

	nest->nla_len += NLA_ALIGN(setting->nla_len);
	return setting;
}

static void assert_setting_refused(int type, const void *value, size_t size, int error)
{
	union netlink_message request;
	struct nlattr *setting = start_set(&request, type, value, size);

	assert_refused(&request, error, setting);
}

#define SETTING(NAME, type, member) { FIELD_OF(config, member) },
static const struct field settings[] = { LINKMMU_CONFIG_ATTRS(SETTING) };

/* The errno for a huge number: that of the ioctl, as support/fields.c has it. */
static int errno_of_too_much(const struct field *setting)
{
	const struct layout *layout = &command_layouts[_IOC_NR(LINKMMU_SET_CONFIG)];
	const struct field *field = layout->fields;

	while (field->offset != setting->offset)
		field++;
	/* Only the owner may change it. */
	if (setting->offset == offsetof(struct linkmmu_config, page_size))
		return EINVAL;
	return abi_errno(field->bad[0].reason);
}

static void break_number(int type, const void *valid)
{
	const struct field *setting = &settings[type - 1];
	uint64_t value[2] = {};

	memcpy(value, valid, setting->size);
	for (size_t size = 0; size <= 12; size++)
		if (size != setting->size)
			assert_setting_refused(type, value, size, EINVAL);

	/* An even number of entries still has the ways divide it. */
	value[0] = UINT64_MAX - 1;
	if (errno_of_too_much(setting))
		assert_setting_refused(type, value, setting->size, errno_of_too_much(setting));
}

static void break_name(int type, const char *valid)
{
	assert_setting_refused(type, valid, 0, EINVAL);
	assert_setting_refused(type, valid, strlen(valid), EINVAL);
	assert_setting_refused(type, "sixteen-letters!", LINKMMU_NAME_SIZE + 1, EINVAL);
	assert_setting_refused(type, "fifteen-letters", LINKMMU_NAME_SIZE, EOPNOTSUPP);
	assert_setting_refused(type, "", 1, EOPNOTSUPP);
}

static void each_setting_is_refused_at_a_wrong_size_or_value(void **state)
{
	struct linkmmu_config config = test_config(target.scene.mmu);
	union netlink_message request;

	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		const char *valid = (char *)&config + settings[type - 1].offset;

		if (settings[type - 1].size == LINKMMU_NAME_SIZE)
			break_name(type, valid);
		else
			break_number(type, valid);
	}
	assert_setting_refused(LINKMMU_A_CONFIG_UNSPEC, &config.gpu, 4, EINVAL);
	assert_setting_refused(LINKMMU_A_CONFIG_MAX + 1, &config.gpu, 4, EINVAL);

	for (int type = 1; type <= LINKMMU_A_CONFIG_MAX; type++) {
		const struct field *setting = &settings[type - 1];

		start_set(&request, type, (char *)&config + setting->offset, setting->size);
		assert_served(&request);
	}
}

static void break_attributes(enum linkmmu_command command)
{
	const uint64_t id[2] = { target.id }, unknown_id = target.id | 1ULL << 32;
	union netlink_message request;

	for (size_t size = 0; size <= 12; size++) {
		start_request(&request, command);
		if (size != sizeof(target.id))
			assert_refused(&request, EINVAL,
				       netlink_put(&request, LINKMMU_A_ID, id, size));
	}
	start_request(&request, command);
	assert_refused(&request, ENOENT, netlink_put(&request, LINKMMU_A_ID, &unknown_id, 8));

	/* Those of replies and notifications, and those that do not exist yet. */
	for (int type = 0; type < 32; type++) {
		start_request(&request, command);
		if (type != LINKMMU_A_ID)
			assert_refused(&request, EINVAL, netlink_put(&request, type, id, 8));
	}
}

static void break_framing(enum linkmmu_command command)
{
	union netlink_message request;

	start_request(&request, command);
	request.genl.reserved = 1;
	assert_refused(&request, EINVAL, NULL);

	start_request(&request, command)->nla_len += NLA_ALIGNTO;
	assert_refused(&request, EINVAL, NULL);

	start_request(&request, command)->nla_type ^= NLA_F_NESTED;
	assert_refused(&request, EINVAL, NULL);

	start_request(&request, command);
	request.header.nlmsg_len += NLA_ALIGNTO;
	assert_refused(&request, EINVAL, NULL);

	start_request(&request, command);
	while (request.header.nlmsg_len-- > NLMSG_HDRLEN)
		assert_refused(&request, EINVAL, NULL);
}

static void each_command_refuses_what_is_malformed(void **state)
{
	union netlink_message request;

	for (int command = LINKMMU_CMD_GET; command <= LINKMMU_CMD_FLUSH; command++) {
		break_attributes(command);
		break_framing(command);
	}
	assert_scene_intact(&target.scene);
	for (int command = LINKMMU_CMD_GET; command <= LINKMMU_CMD_FLUSH; command++) {
		start_request(&request, command);
		assert_served(&request);
	}
}

static void other_commands_and_dumps_are_refused(void **state)
{
	union netlink_message request;

	for (int command = 0; command < 16; command++) {
		start_request(&request, command);
		if (command < LINKMMU_CMD_GET || command > LINKMMU_CMD_FLUSH)
			assert_refused(&request, EOPNOTSUPP, NULL);
		request.header.nlmsg_flags |= NLM_F_DUMP;
		if (command != LINKMMU_CMD_GET)
			assert_refused(&request, EOPNOTSUPP, NULL);
	}
}

#define netlink_test(test) cmocka_unit_test_setup_teardown(test, open_target, close_target)

int run_netlink_tests(void)
{
	const struct CMUnitTest tests[] = {
		netlink_test(each_setting_is_refused_at_a_wrong_size_or_value),
		netlink_test(each_command_refuses_what_is_malformed),
		netlink_test(other_commands_and_dumps_are_refused),
	};

	return cmocka_run_group_tests_name("netlink", tests, NULL, NULL);
}
