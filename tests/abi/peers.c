// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names, and what a file that was opened by one may do. tests/device/ has other users. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "abi/suites.h"
#include "support/system.h"

static void a_peer_plays_remote_gpus_and_changes_nothing_else(void **state)
{
	static const unsigned int allowed[] = {
		LINKMMU_GET_LIMITS,   LINKMMU_GET_PLUGIN,    LINKMMU_GET_CONFIG,
		LINKMMU_GET_COUNTERS, LINKMMU_GET_LEAF,	     LINKMMU_SUBMIT,
		LINKMMU_WAIT,	      LINKMMU_IMPORT_HANDLE, LINKMMU_GET_EVICTIONS,
	};
	struct linkmmu_name name = valid_name("another");
	struct linkmmu *peer;
	struct scene scene;
	union any_args args;

	scene_open(&scene);
	peer = test_peer_of(scene.mmu, "gpu0");
	for (unsigned int number = 0; number < SCENE_COMMANDS; number++) {
		unsigned int command = SCENE_COMMAND(number);
		enum linkmmu_reason reason = LINKMMU_ERR_NOT_OWNER;

		for (size_t i = 0; i < ARRAY_SIZE(allowed); i++)
			reason = command == allowed[i] ? LINKMMU_OK : reason;
		args = scene_args(&scene, command);
		assert_reason(peer, command, &args,
			      command == LINKMMU_WITHDRAW ? LINKMMU_ERR_NO_IMPORT : reason);
	}
	args = scene_args(&scene, LINKMMU_SUBMIT);
	scene.burst.flags = LINKMMU_BURST_PHYSICAL;
	assert_reason(peer, LINKMMU_SUBMIT, &args, LINKMMU_ERR_NOT_OWNER);
	assert_reason(peer, LINKMMU_SET_NAME, &name, LINKMMU_ERR_NOT_OWNER);
	assert_int_equal(linkmmu_read_faults(peer, &(struct linkmmu_fault){}, 1), -EINVAL);
	assert_int_equal(fcntl(linkmmu_poll_fd(peer), F_GETFD), FD_CLOEXEC);
	assert_scene_intact(&scene);
	linkmmu_close(peer);
	scene_close(&scene);
}

static void a_peers_imports_are_its_own_and_end_with_it(void **state)
{
	struct linkmmu *first = test_peer_of(*state, "gpu0"), *second = test_open_name("gpu0");
	struct linkmmu_export export = test_export(*state, 0, 0);
	struct linkmmu_unexport unexport = { sizeof(unexport), .export_id = export.export_id };
	uint64_t import_id = test_import(first, &export, 1);
	char *memory = test_pin(*state, 0, PAGE_4K);

	test_map(*state, 0, 0, PAGE_4K);
	test_import(second, &export, 2);
	assert_int_equal(test_store(first, import_id, 1, 0, 'a'), LINKMMU_STATUS_OKAY);
	assert_int_equal(test_store(second, import_id, 1, 0, 'b'), -ENOENT);
	assert_int_equal(memory[0], 'a');

	linkmmu_close(first);
	assert_accepted(*state, LINKMMU_UNEXPORT, &unexport);
	assert_int_equal(unexport.importers, 1);
	linkmmu_close(second);
	assert_string_equal(test_violations(*state), "");
}

static void the_name_and_the_memory_go_with_the_owner(void **state)
{
	struct linkmmu *owner = test_open(), *peer = test_peer_of(owner, "gpu0");
	struct linkmmu_name name = valid_name("gpu0"), second = valid_name("gpu1");
	uint64_t id = test_counters(owner).id, pinned = read_number("/proc/self/status", "VmPin:");
	char path[64];

	test_pin(owner, 0, PAGE_4K);
	assert_reason(*state, LINKMMU_SET_NAME, &name, LINKMMU_ERR_NAME_TAKEN);
	assert_reason(owner, LINKMMU_SET_NAME, &second, LINKMMU_ERR_NAME_TAKEN);
	linkmmu_close(owner);
	assert_int_equal(read_number("/proc/self/status", "VmPin:"), pinned);
	assert_int_equal(test_store(peer, 0, 0, 0, 1), -ENODEV);
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", linkmmu_poll_fd(peer));
	assert_int_equal(read_number(path, "id:"), id);
	assert_reason(*state, LINKMMU_OPEN_NAME, &name, LINKMMU_ERR_NO_SUCH_NAME);
	assert_accepted(*state, LINKMMU_SET_NAME, &name);
	linkmmu_close(peer);
}

static void assert_broken(struct linkmmu *mmu, unsigned int command, size_t offset, uint32_t bits,
			  enum linkmmu_reason reason)
{
	struct linkmmu_name names[2] = { valid_name("gpu") };
	uint32_t word;

	memcpy(&word, (char *)names + offset, sizeof(word));
	word ^= bits;
	memcpy((char *)names + offset, &word, sizeof(word));
	names[1].size = 1;
	assert_reason(mmu, command, names, reason);
}

#define AT(field) offsetof(struct linkmmu_name, field)

static void each_field_of_a_name_is_checked(void **state)
{
	struct linkmmu_name name;

	for (int opens = 0; opens < 2; opens++) {
		unsigned int command = opens ? LINKMMU_OPEN_NAME : LINKMMU_SET_NAME;
		uint32_t known = opens ? LINKMMU_NAME_UID : LINKMMU_NAME_GROUP;

		for (uint32_t bit = 1; bit; bit <<= 1) {
			if (bit != known)
				assert_broken(*state, command, AT(flags), bit, LINKMMU_ERR_FLAGS);
			assert_broken(*state, command, AT(uid), bit, LINKMMU_ERR_FLAG_CONFLICT);
			assert_broken(*state, command, AT(reserved), bit, LINKMMU_ERR_RESERVED);
		}
		assert_broken(*state, command, AT(size), 8, LINKMMU_ERR_STRUCT_SHORT);
		assert_broken(*state, command, AT(size), 1, LINKMMU_ERR_STRUCT_TAIL);
		assert_broken(*state, command, AT(name), 'g', LINKMMU_ERR_NAME);
		assert_broken(*state, command, AT(name), 'g' ^ '\n', LINKMMU_ERR_NAME);
		assert_broken(*state, command, AT(name), 0x80, LINKMMU_ERR_NAME);

		name = valid_name("");
		memset(name.name, 'x', sizeof(name.name));
		assert_reason(*state, command, &name, LINKMMU_ERR_NAME);
		name.name[sizeof(name.name) - 1] = '\0';
		name.fd = 12345;
		assert_accepted(*state, command, &name);
		assert_int_equal(opens ? close(name.fd) : name.fd + 1, 0);
	}
}

int run_peer_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_peer_plays_remote_gpus_and_changes_nothing_else),
		mmu_test(a_peers_imports_are_its_own_and_end_with_it),
		mmu_test(the_name_and_the_memory_go_with_the_owner),
		mmu_test(each_field_of_a_name_is_checked),
	};

	return cmocka_run_group_tests_name("peers", tests, NULL, NULL);
}
