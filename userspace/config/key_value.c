// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A key's value, from text to its field and back. */
#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/affinity.h"
#include "config/keys.h"
#include "util/macros.h"
#include "util/suggest.h"

/* Here 99% of all flits fail. */
#define MAX_ERROR_RATE 1e-3

const struct unit_kind unit_counts = { parse_count, format_count, "whole number" };
const struct unit_kind unit_sizes = { parse_size, format_size, "size" };
const struct unit_kind unit_times = { parse_time, format_time, "time" };
static const struct unit_kind unit_rates = { parse_rate, format_rate, "rate" };
static const struct unit_kind unit_decimals = { parse_decimal, format_decimal, "number" };

/* Off and on by turns. */
static const char *const switch_words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

const struct unit_kind *unit_of_key(const struct key *key)
{
	static const struct unit_kind *const units[KEY_TYPES] = {
		[KEY_COUNT] = &unit_counts, [KEY_DECIMAL] = &unit_decimals,
		[KEY_SIZE] = &unit_sizes,   [KEY_TIME] = &unit_times,
		[KEY_RATE] = &unit_rates,
	};

	return units[key->type];
}

static uint64_t load(const void *field, size_t size)
{
	if (size == sizeof(bool))
		return *(const bool *)field;
	if (size == sizeof(uint32_t))
		return *(const uint32_t *)field;
	return *(const uint64_t *)field;
}

static void store(void *field, size_t size, uint64_t value)
{
	if (size == sizeof(bool))
		*(bool *)field = value;
	else if (size == sizeof(uint32_t))
		*(uint32_t *)field = value;
	else
		*(uint64_t *)field = value;
}

void key_explain_range(const struct key *key, const char *value, uint64_t most, struct error *error)
{
	unit_formatter *format = (unit_of_key(key) ?: &unit_counts)->format;

	error_set(error, STATUS_BAD_INPUT, "%.64s is out of range; use %s to %s%s%s", value,
		  format(key->least).text, format(most).text, key->zero_word ? ", or " : "",
		  key->zero_word ?: "");
}

/* For a key that has a word for zero, where @text is neither that nor a number above zero. */
static int neither_word_nor_number(const struct key *key, const char *text, struct error *error)
{
	return error_bad_input(error, "'%.64s' is neither '%s' nor a %s above 0", text,
			       key->zero_word, unit_of_key(key)->noun);
}

static int parse_number(const struct key *key, const char *text, void *field, struct error *error)
{
	uint64_t value = 0;

	if (!key->zero_word) {
		if (unit_of_key(key)->parse(text, &value, error))
			return -1;
	} else if (!strcasecmp(text, key->zero_word)) {
		store(field, key->size, 0);
		return 0;
	} else if (unit_of_key(key)->parse(text, &value, error) || !value) {
		return neither_word_nor_number(key, text, error);
	}

	if (key->most && (value < key->least || value > key->most)) {
		key_explain_range(key, text, key->most, error);
		return -1;
	}
	if (key->power_of_two && value & (value - 1))
		return error_bad_input(error, "%s is not a power of two",
				       unit_of_key(key)->format(value).text);
	if (key->size == sizeof(uint32_t) && value > UINT32_MAX)
		return error_bad_input(error, "'%.64s' is too large", text);
	store(field, key->size, value);
	return 0;
}

int parse_switch(const char *text, bool *is_on, struct error *error)
{
	int word = choose_word(text, switch_words, ARRAY_SIZE(switch_words), "value", error);

	*is_on = word % 2;
	return word < 0 ? -1 : 0;
}

static int parse_flag(const struct key *key, const char *text, void *field, struct error *error)
{
	uint64_t flag = key->flag ?: 1;
	bool is_on;

	if (parse_switch(text, &is_on, error))
		return -1;
	store(field, key->size, (load(field, key->size) & ~flag) | (is_on ? flag : 0));
	return 0;
}

static int parse_word(const struct key *key, const char *text, void *field, struct error *error)
{
	size_t count = ARRAY_SIZE(key->words);
	int word;

	while (!key->words[count - 1])
		count--;
	word = choose_word(text, key->words, count, "value", error);
	if (word < 0)
		return -1;
	store(field, key->size, word);
	return 0;
}

/* Only the Link MMU knows which names exist. */
static int parse_plugin(const struct key *key, const char *text, char *name, struct error *error)
{
	if (strlen(text) >= key->size)
		return error_bad_input(error, "'%.64s' is too long for a plug-in's name", text);
	memset(name, 0, key->size);
	for (size_t i = 0; text[i]; i++)
		name[i] = (char)tolower((unsigned char)text[i]);
	return 0;
}

static int parse_levels(const char *text, uint32_t *entries, struct error *error)
{
	uint64_t values[LINKMMU_WALK_CACHES];
	struct key_text copy;
	char *rest = copy.text;
	size_t count = 0;

	if ((size_t)snprintf(copy.text, sizeof(copy.text), "%s", text) >= sizeof(copy.text))
		goto malformed;
	while (rest && count < LINKMMU_WALK_CACHES) {
		if (parse_count_between(strsep(&rest, "/"), 0, UINT32_MAX, &values[count++], error))
			goto malformed;
	}
	if (rest || (count != 1 && count != LINKMMU_WALK_CACHES))
		goto malformed;
	for (size_t level = 0; level < LINKMMU_WALK_CACHES; level++)
		entries[level] = values[level % count];
	return 0;

malformed:
	return error_bad_input(error, "'%.64s' is neither one count nor four, as in 16/32/64/128",
			       text);
}

static int parse_error_rate(const char *text, double *rate, struct error *error)
{
	char *end;
	double value = strtod(text, &end);

	if (*end || !(value >= 0 && value <= MAX_ERROR_RATE))
		return error_bad_input(error, "'%.64s' is not a rate from 0 to %g, such as 1e-9",
				       text, MAX_ERROR_RATE);
	*rate = value < DBL_MIN ? 0 : value;
	return 0;
}

int key_parse(const struct key *key, const char *text, struct settings *settings,
	      struct error *error)
{
	void *field = (char *)settings + key->offset;

	if (!*text)
		return error_bad_input(error, "the value is missing");
	switch (key->type) {
	case KEY_SWITCH:
		return parse_flag(key, text, field, error);
	case KEY_WORD:
		return parse_word(key, text, field, error);
	case KEY_PLUGIN:
		return parse_plugin(key, text, field, error);
	case KEY_LEVELS:
		return parse_levels(text, field, error);
	case KEY_ERROR_RATE:
		return parse_error_rate(text, field, error);
	case KEY_RANKS:
		return parse_ranks(text, field, error);
	case KEY_AFFINITY:
		return affinity_parse(field, text, error);
	default:
		return parse_number(key, text, field, error);
	}
}

uint64_t key_number(const struct key *key, const struct settings *settings)
{
	uint64_t value = load((const char *)settings + key->offset, key->size);

	return key->flag ? !!(value & key->flag) : value;
}

static struct key_text as_text(const char *text)
{
	struct key_text result;

	snprintf(result.text, sizeof(result.text), "%s", text);
	return result;
}

static struct key_text format_levels(const uint32_t *entries)
{
	struct key_text result;

	snprintf(result.text, sizeof(result.text), "%u/%u/%u/%u", entries[0], entries[1],
		 entries[2], entries[3]);
	return result;
}

static struct key_text format_error_rate(const double *rate)
{
	struct key_text result;

	snprintf(result.text, sizeof(result.text), "%.*g", DBL_DIG, *rate);
	return result;
}

static struct key_text format_ranks(const struct ranks *ranks)
{
	struct key_text result = { "all" };

	if (ranks->end == ranks->first + 1)
		snprintf(result.text, sizeof(result.text), "%u", ranks->first);
	else if (ranks->end)
		snprintf(result.text, sizeof(result.text), "%u-%u", ranks->first, ranks->end - 1);
	return result;
}

struct key_text key_format(const struct key *key, const struct settings *settings)
{
	const void *field = (const char *)settings + key->offset;

	switch (key->type) {
	case KEY_SWITCH:
		return as_text(switch_words[key_number(key, settings)]);
	case KEY_WORD:
		return as_text(key->words[key_number(key, settings)]);
	case KEY_PLUGIN:
		return as_text(field);
	case KEY_LEVELS:
		return format_levels(field);
	case KEY_ERROR_RATE:
		return format_error_rate(field);
	case KEY_RANKS:
		return format_ranks(field);
	case KEY_AFFINITY:
		return as_text(((const struct affinity *)field)->text);
	default:
		if (key->zero_word && !key_number(key, settings))
			return as_text(key->zero_word);
		return as_text(unit_of_key(key)->format(key_number(key, settings)).text);
	}
}

bool key_differs(const struct key *key, const struct settings *a, const struct settings *b)
{
	return strcmp(key_format(key, a).text, key_format(key, b).text) != 0;
}
