// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu presets */
#include "cli/commands.h"
#include "cli/options/options.h"
#include "cli/output/json.h"
#include "cli/output/settings_json.h"
#include "config/presets.h"
#include "util/macros.h"

enum {
	OPTION_FILE
};

static const struct command_option own_options[] = {
	[OPTION_FILE] = { "--file", NULL, "Print NAME's config file, to copy and edit" },
};

static const struct syntax syntax = {
	.usage = "Usage: linkmmu presets [NAME] [OPTION]...\n"
		 "\n"
		 "Lists the presets, each with the values that its file sets and their origins:\n"
		 "\n"
		 "  published  by the system's makers or authors\n"
		 "  fitted     chosen because it reproduces a result\n"
		 "  assumed    not known, so picked\n"
		 "\n"
		 "A key that a preset leaves out has the value that it has in 'paper'. With NAME\n"
		 "or --json those keys are listed too. --preset NAME chooses a preset for a run,\n"
		 "and --config FILE reads an edited copy.\n",
	.examples = "  linkmmu presets\n"
		    "  linkmmu presets h100 --json\n"
		    "  linkmmu presets h100 --file\n",
	.shared = TAKES_JSON,
	.options = own_options,
	.nr_options = ARRAY_SIZE(own_options),
	.max_operands = 1,
};

static void print_preset(const struct preset *preset, bool every_key)
{
	printf("%s: %s\n", preset->file->name, preset->summary);
	for (size_t i = 0; i < nr_keys; i++) {
		const struct provenance *provenance = &preset->of_key[i];

		if (provenance->inherited && !every_key)
			continue;
		printf("  %-22s %-13s %-*s%s\n", keys[i].name,
		       key_format(&keys[i], &preset->settings).text, provenance->source[0] ? 10 : 0,
		       origin_names[provenance->origin], provenance->source);
	}
}

/*
 * Fields of presets: What presets --json prints.
 * @format_version: 1.
 * @presets.{name,summary}: For each preset in a list, its name and the system that it describes.
 * @presets.keys -> key: A list of all its keys.
 */
static json_t *json_preset(const struct preset *preset)
{
	json_t *object = json_pack("{ss ss}", "name", preset->file->name, "summary",
				   preset->summary);

	return json_with(object, "keys", json_keys(&preset->settings));
}

static int print_json_listing(json_t *presets, struct error *error)
{
	return print_json(json_with(json_versioned(), "presets", presets), error);
}

static int show_one(const struct options *options, struct error *error)
{
	const struct preset *preset = preset_find(options->operands[0], error);

	if (!preset)
		return -1;
	if (options->json)
		return print_json_listing(json_with_item(json_array(), json_preset(preset)), error);
	if (options->values[OPTION_FILE])
		fputs(preset->file->text, stdout);
	else
		print_preset(preset, true);
	return 0;
}

static int show_all(bool json, struct error *error)
{
	json_t *list = json ? json_array() : NULL;

	for (const struct preset_file *file = preset_files; file->name; file++) {
		const struct preset *preset = preset_find(file->name, error);

		if (!preset) {
			json_decref(list);
			return -1;
		}
		if (json) {
			list = json_with_item(list, json_preset(preset));
			continue;
		}
		if (file != preset_files)
			putchar('\n');
		print_preset(preset, false);
	}
	return json ? print_json_listing(list, error) : 0;
}

int command_presets(int argc, char **argv, struct error *error)
{
	struct options options;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (options.values[OPTION_FILE] && options.json)
		return error_bad_input(error, "--file and --json exclude each other");
	if (options.nr_operands)
		return show_one(&options, error);
	if (options.values[OPTION_FILE])
		return error_bad_input(
			error, "--file needs a preset's name; 'linkmmu presets' lists them");
	return show_all(options.json, error);
}
