// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "util/array.h"
#include "util/macros.h"
#include "util/suggest.h"
#include "util/units.h"

/* The first three are in the order in which they apply. */
enum shared_option {
	OPTION_PRESET,
	OPTION_CONFIG,
	OPTION_SET,
	OPTION_BACKEND,
	OPTION_JSON,
	OPTION_HELP,
	SHARED_OPTIONS,
};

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

/* Options are numbered with the command's own first. getopt_long() adds this to the number. */
#define FIRST_CODE 256
#define OPERAND_CODE 1

struct setting_source {
	enum shared_option option;
	const char *argument;
};

struct parser {
	const struct syntax *syntax;
	struct options *options;
	struct option table[MAX_OWN_OPTIONS + SHARED_OPTIONS + 1];

	ARRAY(struct setting_source) sources; /* in the order of the command line */
};

static size_t count_options(const struct syntax *syntax)
{
	return syntax->nr_options + SHARED_OPTIONS;
}

/* NULL for a shared option that this command does not take. */
static const struct command_option *option_at(const struct syntax *syntax, size_t number)
{
	if (number < syntax->nr_options)
		return syntax->options[number].name ? &syntax->options[number] :
						      &syntax->inherited[number];
	number -= syntax->nr_options;
	return shared_options[number].needs & ~syntax->shared ? NULL :
								&shared_options[number].option;
}

static void print_help(const struct syntax *syntax)
{
	printf("%s\nOptions:\n", syntax->usage);
	for (size_t i = 0; i < count_options(syntax); i++) {
		const struct command_option *option = option_at(syntax, i);

		if (option)
			printf("  %s %-*s %s\n", option->name, 18 - (int)strlen(option->name),
			       option->argument ?: "", option->help);
	}
	printf("\nExamples:\n%s", syntax->examples);
}

static void fill_table(const struct syntax *syntax, struct option *table)
{
	for (size_t i = 0; i < count_options(syntax); i++) {
		const struct command_option *option = option_at(syntax, i);

		if (option)
			*table++ = (struct option){
				.name = option->name + strlen("--"),
				.has_arg = option->argument ? required_argument : no_argument,
				.val = FIRST_CODE + (int)i,
			};
	}
}

/*
 * Checks a word that getopt_long() has read. That also takes abbreviations, which
 * would stop working in users' scripts as soon as a similar option was added.
 */
static int check_option(const struct syntax *syntax, const char *word, int code,
			struct error *error)
{
	char typed[64];
	struct suggestion suggestion = { .typed = typed };

	snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(word, "="), word);
	for (size_t i = 0; i < count_options(syntax); i++) {
		const struct command_option *option = option_at(syntax, i);

		if (!option)
			continue;
		suggest_offer(&suggestion, option->name);
		if (strcmp(typed, option->name) != 0)
			continue;
		if (code >= FIRST_CODE)
			return 0;
		if (option->argument)
			return error_bad_input(error, "%s needs a value: %s %s", typed, typed,
					       option->argument);
		return error_bad_input(error, "%s takes no value", typed);
	}
	return error_unknown(error, "option", &suggestion);
}

static int take_option(struct parser *parser, size_t number, const char *argument,
		       struct error *error)
{
	struct options *options = parser->options;
	struct setting_source *source;

	if (number < parser->syntax->nr_options) {
		options->values[number] = argument ?: "";
		return 0;
	}
	number -= parser->syntax->nr_options;
	if (number == OPTION_HELP) {
		options->help = true;
	} else if (number == OPTION_JSON) {
		options->json = true;
	} else if (number == OPTION_BACKEND) {
		options->backend = argument;
	} else {
		source = array_push(&parser->sources);
		if (!source)
			return error_no_memory(error);
		*source = (struct setting_source){ .option = number, .argument = argument };
	}
	return 0;
}

/* Operands are gathered at the front of @argv, over words that have been read. */
static int read_words(struct parser *parser, int argc, char **argv, struct error *error)
{
	struct options *options = parser->options;

	optind = 0; /* starts getopt_long() afresh */
	while (!options->help) {
		const char *word = argv[optind ?: 1];
		int code = getopt_long(argc, argv, "-:h", parser->table, NULL);

		if (code == -1)
			break;
		if (code == OPERAND_CODE)
			options->operands[options->nr_operands++] = optarg;
		else if (code == 'h')
			options->help = true;
		else if (check_option(parser->syntax, word, code, error) ||
			 take_option(parser, code - FIRST_CODE, optarg, error))
			return -1;
	}
	while (!options->help && optind < argc)
		options->operands[options->nr_operands++] = argv[optind++];
	return 0;
}

static int set_pair(struct settings *settings, const char *pair, struct error *error)
{
	const char *equals = strchr(pair, '=');
	char name[64];

	if (!equals)
		return error_bad_input(error, "--set takes KEY=VALUE, not '%.64s'", pair);
	snprintf(name, sizeof(name), "%.*s", (int)(equals - pair), pair);
	return settings_set(settings, name, equals + 1, error);
}

static int build_settings(const struct parser *parser, struct settings *settings,
			  struct error *error)
{
	static int (*const apply[])(struct settings *, const char *, struct error *) = {
		[OPTION_PRESET] = settings_read_preset,
		[OPTION_CONFIG] = settings_read_file,
		[OPTION_SET] = set_pair,
	};

	if (settings_init(settings, error))
		return -1;
	for (size_t option = 0; option < ARRAY_SIZE(apply); option++) {
		for (size_t i = 0; i < parser->sources.count; i++) {
			const struct setting_source *source = &parser->sources.items[i];

			if (source->option == option &&
			    apply[option](settings, source->argument, error))
				return -1;
		}
	}
	return settings_check(settings, error);
}

static bool same_regular_file(const char *path, const char *other_path)
{
	struct stat file, other;

	return !stat(path, &file) && S_ISREG(file.st_mode) && !stat(other_path, &other) &&
	       file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

/* The name of the option that reads the file at @path, or NULL. */
static const char *reader_of(const struct parser *parser, const char *path)
{
	const struct syntax *syntax = parser->syntax;
	const char *const *values = parser->options->values;

	for (size_t i = 0; i < syntax->nr_options; i++) {
		if (syntax->inputs & BIT(i) && values[i] && same_regular_file(values[i], path))
			return option_at(syntax, i)->name;
	}
	for (size_t i = 0; i < parser->sources.count; i++) {
		const struct setting_source *source = &parser->sources.items[i];

		if (source->option == OPTION_CONFIG && same_regular_file(source->argument, path))
			return shared_options[OPTION_CONFIG].option.name;
	}
	return NULL;
}

static int check_outputs(const struct parser *parser, struct error *error)
{
	const struct syntax *syntax = parser->syntax;

	for (size_t i = 0; i < syntax->nr_options; i++) {
		const char *path = syntax->outputs & BIT(i) ? parser->options->values[i] : NULL;
		const char *reader = path ? reader_of(parser, path) : NULL;

		if (reader)
			return error_bad_input(error, "%s: '%s' is the file that %s reads",
					       syntax->options[i].name, path, reader);
	}
	return 0;
}

static int parse(struct parser *parser, int argc, char **argv, struct error *error)
{
	const struct syntax *syntax = parser->syntax;
	struct options *options = parser->options;

	if (read_words(parser, argc, argv, error))
		return -1;
	if (options->help) {
		print_help(syntax);
		return 0;
	}
	if (options->nr_operands > syntax->max_operands)
		return error_bad_input(error, "unexpected argument '%s'; see 'linkmmu %s --help'",
				       options->operands[syntax->max_operands], argv[0]);
	if (check_outputs(parser, error))
		return -1;
	return build_settings(parser, &options->settings, error);
}

int options_parse(const struct syntax *syntax, int argc, char **argv, struct options *options,
		  struct error *error)
{
	struct parser parser = { .syntax = syntax, .options = options };
	int result;

	*options = (struct options){ .syntax = syntax, .command = argv[0], .operands = argv + 1 };
	fill_table(syntax, parser.table);
	result = parse(&parser, argc, argv, error);
	array_free(&parser.sources);
	return result;
}

int options_count(const struct options *options, size_t index, uint32_t least, uint32_t most,
		  uint32_t *count, struct error *error)
{
	uint64_t value;

	if (!options->values[index])
		return 0;
	if (parse_count_between(options->values[index], least, most, &value, error))
		return error_context(error, "%s", option_at(options->syntax, index)->name);
	*count = value;
	return 0;
}
