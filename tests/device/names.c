// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Whom a name admits. */
#include <sys/resource.h>

#include "device/device.h"

static int setup(void **state)
{
	admit_users();
	return 0;
}

static int teardown(void **state)
{
	dismiss_users();
	return 0;
}

static struct linkmmu *name_as(uid_t user, uint32_t flags)
{
	struct linkmmu_name name = valid_name("gpu0");
	struct linkmmu *mmu;

	become(user);
	mmu = test_open();
	name.flags = flags;
	assert_accepted(mmu, LINKMMU_SET_NAME, &name);
	return mmu;
}

/* The id of the Link MMU that it finds, or the negative errno. */
static int64_t find(uid_t user, gid_t group, uid_t owner)
{
	struct linkmmu_name name = valid_name("gpu0");
	struct linkmmu *peer;
	int64_t result;

	become(0);
	assert_return_code(setresgid(group, group, 0), errno);
	assert_return_code(setresuid(user, user, 0), errno);
	name.flags = owner == user ? 0 : LINKMMU_NAME_UID;
	name.uid = owner == user ? 0 : owner;
	result = linkmmu_open_name(&name, &peer);
	if (result)
		return result;
	result = test_counters(peer).id;
	linkmmu_close(peer);
	return result;
}

static void each_user_has_names_of_their_own(void **state)
{
	struct linkmmu *hers = name_as(ALICE, 0), *his;

	assert_int_equal(find(BOB, BOB, BOB), -ENOENT);
	his = name_as(BOB, 0);
	assert_int_equal(find(BOB, BOB, BOB), test_counters(his).id);
	assert_int_equal(find(ALICE, ALICE, ALICE), test_counters(hers).id);
	assert_int_equal(find(BOB, ALICE, ALICE), -EACCES);
	assert_int_equal(find(0, 0, ALICE), test_counters(hers).id);
	linkmmu_close(hers);
	linkmmu_close(his);
}

static void a_name_can_admit_a_group(void **state)
{
	struct linkmmu *hers = name_as(ALICE, LINKMMU_NAME_GROUP);

	assert_int_equal(find(BOB, BOB, ALICE), -EACCES);
	assert_int_equal(find(BOB, ALICE, ALICE), test_counters(hers).id);
	linkmmu_close(hers);
}

static void a_lack_of_descriptors_is_named(void **state)
{
	struct linkmmu_name name = valid_name("gpu0");
	struct linkmmu *mmu = name_as(0, 0);
	struct rlimit files;

	assert_return_code(getrlimit(RLIMIT_NOFILE, &files), errno);
	assert_return_code(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, files.rlim_max }), errno);
	linkmmu_ioctl(mmu, LINKMMU_OPEN_NAME, &name);
	assert_return_code(setrlimit(RLIMIT_NOFILE, &files), errno);
	assert_int_equal(name.reason, LINKMMU_ERR_MAX_FILES);
	linkmmu_close(mmu);
}

int run_name_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_user_has_names_of_their_own),
		cmocka_unit_test(a_name_can_admit_a_group),
		cmocka_unit_test(a_lack_of_descriptors_is_named),
	};

	return cmocka_run_group_tests_name("names", tests, setup, teardown);
}
