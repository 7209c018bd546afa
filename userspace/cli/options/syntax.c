// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options/syntax.h"

#include <stdio.h>

#define HELP_COLUMN 24
#define HELP_GAP 2 /* by which help2man and the completion tell an argument from its help */

static const struct {
	unsigned int needs; /* of enum shared_options */
	struct command_option option;
} shared_options[] = {
	[OPTION_PRESET] = { TAKES_SETTINGS,
			    { "--preset", "NAME",
			      "Start from built-in settings (default: paper)" } },
	[OPTION_CONFIG] = { TAKES_SETTINGS,
			    { "--config", "FILE", "Then read 'key = value' lines from FILE" } },
	[OPTION_SET] = { TAKES_SETTINGS,
			 { "--set", "KEY=VALUE", "Then set one key; 'linkmmu keys' lists them" } },
	[OPTION_BACKEND] = { TAKES_BACKEND,
			     { "--backend", "NAME",
			       "kernel or local (default: kernel if it is loaded)" } },
	[OPTION_JSON] = { TAKES_JSON, { "--json", NULL, "Print JSON, one object on a line" } },
	[OPTION_HELP] = { 0, { "--help", NULL, "Print this help" } },
};

const struct command_option *option_at(const struct syntax *syntax, size_t number)
{
	if (number < syntax->nr_options)
		return syntax->options[number].name ? &syntax->options[number] :
						      &syntax->inherited[number];
	number -= syntax->nr_options;
	return shared_options[number].needs & ~syntax->shared ? NULL :
								&shared_options[number].option;
}

char letter_at(const struct syntax *syntax, size_t number)
{
	if (!syntax->letters || number >= syntax->nr_options)
		return 0;
	return syntax->letters[number];
}

static void print_option(const struct command_option *option, char letter)
{
	int width = printf("  ");

	if (letter)
		width += printf("-%c, ", letter);
	width += printf("%s %s", option->name, option->argument ?: "");
	if (width + HELP_GAP > HELP_COLUMN)
		width = printf("\n") - 1;
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void syntax_print_help(const struct syntax *syntax)
{
	printf("%s\nOptions:\n", syntax->usage);
	for (size_t i = 0; i < count_options(syntax); i++) {
		const struct command_option *option = option_at(syntax, i);

		if (option)
			print_option(option, letter_at(syntax, i));
	}
	printf("\nExamples:\n%s", syntax->examples);
}
