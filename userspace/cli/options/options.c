// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "util/macros.h"
#include "util/suggest.h"
#include "util/units.h"

/* getopt_long() returns this plus an option's number. */
#define FIRST_CODE 256
#define OPERAND_CODE 1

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

static size_t count_options(const struct syntax *syntax)
{
	return syntax->nr_options + SHARED_OPTIONS;
}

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

static void print_help(const struct syntax *syntax)
{
	printf("%s\nOptions:\n", syntax->usage);
	for (size_t i = 0; i < count_options(syntax); i++) {
		const struct command_option *option = option_at(syntax, i);

		if (option)
			print_option(option, letter_at(syntax, i));
	}
	printf("\nExamples:\n%s", syntax->examples);
}

struct parser {
	const struct syntax *syntax;
	struct options *options;
	struct option table[MAX_OWN_OPTIONS + SHARED_OPTIONS + 1];
	char short_table[sizeof("-:h") + 2UL * MAX_OWN_OPTIONS];
};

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

/* Every option that has a letter takes a value. */
static void fill_short_table(const struct syntax *syntax, char *table)
{
	table = stpcpy(table, "-:h");
	for (size_t i = 0; i < syntax->nr_options; i++) {
		if (letter_at(syntax, i))
			table += sprintf(table, "%c:", letter_at(syntax, i));
	}
}

/* Whether @word is the name of an option with one dash too few. */
static bool lacks_a_dash(const struct syntax *syntax, const char *word)
{
	size_t length = strcspn(word, "=");

	for (size_t i = 0; i < count_options(syntax); i++) {
		const struct command_option *option = option_at(syntax, i);

		if (option && !strncmp(option->name + 1, word, length) && !option->name[length + 1])
			return true;
	}
	return false;
}

static bool takes_number(const struct command_option *option)
{
	return !strcmp(option->argument, "N") || !strcmp(option->argument, "SIZE");
}

/*
 * The number of the option that a word such as "-b", "-b8" or "-dhalf" names, or -1.
 * "-gpu" and "-output" are slips, and not -g and -o with a value.
 */
static int find_letter(const struct syntax *syntax, const char *word)
{
	for (size_t i = 0; i < syntax->nr_options; i++) {
		if (letter_at(syntax, i) != word[1])
			continue;
		if (takes_number(option_at(syntax, i)) && isalpha((unsigned char)word[2]))
			return -1;
		return lacks_a_dash(syntax, word) ? -1 : (int)i;
	}
	return -1;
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
	if (syntax->refuse_option && syntax->refuse_option(typed, error))
		return -1;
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
		source = array_push(&options->sources);
		if (!source)
			return error_no_memory(error);
		*source = (struct setting_source){ .kind = number, .argument = argument };
	}
	return 0;
}

static int take_word(struct parser *parser, const char *word, int code, struct error *error)
{
	int number = find_letter(parser->syntax, word);

	if (number < 0) {
		if (check_option(parser->syntax, word, code, error))
			return -1;
		number = code - FIRST_CODE;
	} else if (code == ':') {
		return error_bad_input(error, "%s needs a value: %s %s", word, word,
				       option_at(parser->syntax, number)->argument);
	}
	return take_option(parser, number, optarg, error);
}

/* Operands are gathered at the front of @argv, over words that have been read. */
static int read_words(struct parser *parser, int argc, char **argv, struct error *error)
{
	struct options *options = parser->options;

	optind = 0; /* starts getopt_long() afresh */
	while (!options->help) {
		const char *word = argv[optind ?: 1];
		int code = getopt_long(argc, argv, parser->short_table, parser->table, NULL);

		if (code == -1)
			break;
		if (code == OPERAND_CODE)
			options->operands[options->nr_operands++] = optarg;
		else if (code == 'h')
			options->help = true;
		else if (take_word(parser, word, code, error))
			return -1;
	}
	while (!options->help && optind < argc)
		options->operands[options->nr_operands++] = argv[optind++];
	return 0;
}

bool same_regular_file(const char *path, const char *other_path)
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
	for (size_t i = 0; i < parser->options->sources.count; i++) {
		const struct setting_source *source = &parser->options->sources.items[i];

		if (source->kind == SOURCE_CONFIG && same_regular_file(source->argument, path))
			return option_at(syntax, syntax->nr_options + OPTION_CONFIG)->name;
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
	return syntax->shared & TAKES_LISTS ?
		       0 :
		       sources_apply(&options->sources, &options->settings, error);
}

int options_parse(const struct syntax *syntax, int argc, char **argv, struct options *options,
		  struct error *error)
{
	struct parser parser = { .syntax = syntax, .options = options };
	int result;

	*options = (struct options){ .syntax = syntax, .command = argv[0], .operands = argv + 1 };
	fill_table(syntax, parser.table);
	fill_short_table(syntax, parser.short_table);
	result = parse(&parser, argc, argv, error);
	if (result || options->help || !(syntax->shared & TAKES_LISTS)) {
		array_free(&options->sources);
		memset(&options->sources, 0, sizeof(options->sources));
	}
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

int options_kind(const struct options *options, size_t index, enum network *network,
		 struct error *error)
{
	int chosen;

	if (!options->values[index])
		return 0;
	chosen = choose_word(options->values[index], network_mmu_names, NETWORKS,
			     option_at(options->syntax, index)->name, error);
	if (chosen < 0)
		return -1;
	*network = chosen;
	return 0;
}

bool options_mention(const struct syntax *syntax, size_t first, int argc, char **argv)
{
	struct parser parser = {};

	fill_table(syntax, parser.table);
	fill_short_table(syntax, parser.short_table);
	for (optind = 0;;) {
		const char *word = argv[optind ?: 1];
		int code = getopt_long(argc, argv, parser.short_table, parser.table, NULL);

		if (code == -1)
			return false;
		if (code >= FIRST_CODE + (int)first && code < FIRST_CODE + (int)syntax->nr_options)
			return true;
		if (code != OPERAND_CODE && find_letter(syntax, word) >= (int)first)
			return true;
	}
}
