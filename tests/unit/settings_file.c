// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config/file.h"
#include "config/presets.h"
#include "config/rules.h"
#include "unit/unit.h"
#include "util/textfile.h"

static int read_bytes(const char *bytes, size_t length, struct settings *settings,
		      struct error *error)
{
	int file = memfd_create("config", MFD_CLOEXEC);
	char path[32];
	int result;

	assert_int_equal(write(file, bytes, length), length);
	assert_int_equal(settings_init(settings, error), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	result = settings_read_file(settings, path, error);
	close(file);
	return result;
}

static void refuse(const char *text, const char *words)
{
	struct settings settings;
	struct error error;

	assert_refused(read_bytes(text, strlen(text), &settings, &error), &error, words);
	assert_int_equal(settings.mmu.walkers, 100);
}

static void files_are_read_as_people_save_them(void **state)
{
	static const char *const texts[] = {
		"walkers = 7\nl1.entries = 8\n",
		"walkers=7\n[l1]\nentries=8",
		"\xef\xbb\xbf# A title\r\nwalkers = 7\r\n\r\n[l1]\r\nentries = 8\r\n",
		"# Old Mac line ends\rwalkers = 7\rl1.entries = 8\r",
		"WALKERS\t=\t7 ; few\n[ L1 ] # each station's\n\tEntries: 8 # small\n",
		"walkers =\u00a07\n    l1.entries = \"8\"\n",
		"# Latin-1: \xb5s\nwalkers = 7 # \xe9\nl1.entries = 8\n",
		"[l1]\nentries = 8\n[]\nwalkers = 7\n",
	};
	struct settings settings;
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (read_bytes(texts[i], strlen(texts[i]), &settings, &error))
			fail_msg("text %zu: %s", i, error.message);
		assert_int_equal(settings.mmu.walkers, 7);
		assert_int_equal(settings.mmu.l1.entries, 8);
	}
}

static void errors_name_the_first_bad_line(void **state)
{
	refuse("walkers = 7\r\n\r\nstatoins = 1\r\n", ":3: unknown key 'statoins'");
	refuse("walkers = 7\n[l1]\npolicy = lur\n", ":3: l1.policy: unknown value 'lur'");
	refuse("walkers = 7\nstations = 0\n", ":2: stations: 0 is out of range");
	refuse("walkers 7\nstations = 0\n", ":1: expected 'key = value'");
	refuse("stations = 0\nwalkers 7\n", ":1: stations");
	refuse("walkers = 7\n  8\n", ":2: expected 'key = value'");
	refuse("walkers = 7#8\n", ":1: walkers: '7#8'");
	refuse("walkers = 7\nstations =\xa0 2\n", ":2: stations");
	refuse("{\n\t\"walkers\": 7\n}\n", ":1: this is not a config");
	refuse("[l1\n", ":1: expected 'key = value' or '[section]'");
	refuse("[l1] entries = 8\n", ":1: ' entries = 8' follows a section's name");
	refuse("[l1]\nwalkers = 7\n", ":2: walkers is not a key of [l1]");
	refuse("l1.entries = 8\n[L1]\nentries = 8\n", ":3: l1.entries is already set on line 1");
}

static void the_tail_of_a_long_line_is_never_a_setting(void **state)
{
	static char text[2 * TEXTFILE_MAX_LINE_BYTES];
	struct settings settings;
	struct error error;

	for (int padding = 180; padding < 210; padding++) {
		snprintf(text, sizeof(text), "#%*swalkers = 7\n", padding, "");
		assert_int_equal(read_bytes(text, strlen(text), &settings, &error), 0);
		assert_int_equal(settings.mmu.walkers, 100);
	}
	snprintf(text, sizeof(text), "walkers = 7%*s8\n", 300, "");
	refuse(text, ":1: the line is too long");
	snprintf(text, sizeof(text), "\n#%*s\n", TEXTFILE_MAX_LINE_BYTES, "");
	refuse(text, "line 2: over the limit");
}

static void what_is_no_text_file_is_refused(void **state)
{
	static const char binary[] = "#\n\0";
	struct settings settings;
	struct error error;

	assert_refused(read_bytes(binary, sizeof(binary) - 1, &settings, &error), &error,
		       "line 2: not text");
	assert_refused(settings_read_file(&settings, "/", &error), &error, "Is a directory");
	assert_refused(settings_read_file(&settings, "absent.ini", &error), &error,
		       "cannot open absent.ini");
}

static void the_paper_preset_sets_every_key_and_agrees_with_the_link_mmu(void **state)
{
	struct settings own, settings;
	struct error error;

	assert_int_equal(settings_init(&settings, &error), 0);
	for (size_t i = 0; i < nr_keys; i++) {
		char line[64];

		snprintf(line, sizeof(line), "\n%s = ", keys[i].name);
		if (!strstr(settings.preset->file->text, line))
			fail_msg("paper.ini lacks %s", keys[i].name);
	}
	assert_int_equal(settings_of_link_mmu(&own, &error), 0);
	assert_memory_equal(&settings.mmu, &own.mmu, sizeof(own.mmu));
	assert_refused(settings_read_preset(&settings, "papr", &error), &error, "mean 'paper'");
}

int run_settings_file_tests(void)
{
	const struct CMUnitTest settings_file[] = {
		cmocka_unit_test(files_are_read_as_people_save_them),
		cmocka_unit_test(errors_name_the_first_bad_line),
		cmocka_unit_test(the_tail_of_a_long_line_is_never_a_setting),
		cmocka_unit_test(what_is_no_text_file_is_refused),
		cmocka_unit_test(the_paper_preset_sets_every_key_and_agrees_with_the_link_mmu),
	};

	return cmocka_run_group_tests(settings_file, NULL, NULL);
}
