// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "config/presets.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/file.h"
#include "config/rules.h"
#include "util/suggest.h"

const char *const origin_names[ORIGINS] = {
	[ORIGIN_PUBLISHED] = "published",
	[ORIGIN_FITTED] = "fitted",
	[ORIGIN_ASSUMED] = "assumed",
	[ORIGIN_CHANGED] = "changed",
};

static pthread_mutex_t loaded_lock = PTHREAD_MUTEX_INITIALIZER;
static struct preset *loaded;

static int take_provenance(void *context, const struct key *key, const char *comment,
			   struct error *error)
{
	struct preset *preset = context;
	struct provenance *provenance = &preset->of_key[key - keys];
	char word[16];
	int origin;

	*provenance = (struct provenance){};
	if (sscanf(comment, "%15[^:]: %99[^\n]", word, provenance->source) < 1)
		return error_bad_input(error, "%s needs a comment with its origin", key->name);
	origin = choose_word(word, origin_names, ORIGIN_CHANGED, "origin", error);
	if (origin < 0)
		return -1;
	if (origin != ORIGIN_ASSUMED && !provenance->source[0])
		return error_bad_input(error, "a %s value needs its source", word);
	provenance->origin = origin;
	return 0;
}

/* What was published of the paper's pod is only an assumption about any other. */
static void inherit(struct preset *preset, const struct preset *base)
{
	preset->settings = base->settings;
	for (size_t i = 0; i < nr_keys; i++) {
		struct provenance *provenance = &preset->of_key[i];

		*provenance = base->of_key[i];
		provenance->inherited = true;
		if (provenance->origin == ORIGIN_PUBLISHED) {
			provenance->origin = ORIGIN_ASSUMED;
			snprintf(provenance->source, sizeof(provenance->source), "as in the paper");
		}
	}
}

static int read_preset(struct preset *preset, const struct preset *base, struct error *error)
{
	const char *text = preset->file->text;
	FILE *stream;

	if (base)
		inherit(preset, base);
	else if (settings_of_link_mmu(&preset->settings, error))
		return -1;
	preset->settings.preset = preset;
	if (sscanf(text, "%*[^\n] # # %99[^\n]", preset->summary) != 1)
		return error_bad_input(error, "%s:3: expected a comment that sums the preset up",
				       preset->file->name);

	stream = fmemopen((void *)text, strlen(text), "r");
	if (!stream)
		return error_no_memory(error);
	return settings_read_stream(&preset->settings, stream, preset->file->name, take_provenance,
				    preset, error);
}

static const struct preset_file *find_file(const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct preset_file *file = preset_files; file->name; file++) {
		if (!strcasecmp(name, file->name))
			return file;
		suggest_offer(&suggestion, file->name);
	}
	suggest_explain(&suggestion, "preset", error);
	return NULL;
}

static const struct preset *load(const char *name, const struct preset *base, struct error *error)
{
	const struct preset_file *file = find_file(name, error);
	struct preset *preset;

	if (!file)
		return NULL;
	for (preset = loaded; preset; preset = preset->next) {
		if (preset->file == file)
			return preset;
	}

	preset = calloc(1, sizeof(*preset));
	if (!preset) {
		(void)error_no_memory(error);
		return NULL;
	}
	preset->file = file;
	if (read_preset(preset, base, error)) {
		free(preset);
		return NULL;
	}
	preset->next = loaded;
	loaded = preset;
	return preset;
}

const struct preset *preset_find(const char *name, struct error *error)
{
	const struct preset *preset;

	pthread_mutex_lock(&loaded_lock);
	preset = load(DEFAULT_PRESET, NULL, error);
	if (preset)
		preset = load(name, preset, error);
	pthread_mutex_unlock(&loaded_lock);
	return preset;
}

int settings_read_preset(struct settings *settings, const char *name, struct error *error)
{
	const struct preset *preset = preset_find(name, error);

	if (!preset)
		return -1;
	*settings = preset->settings;
	return 0;
}

int settings_init(struct settings *settings, struct error *error)
{
	return settings_read_preset(settings, DEFAULT_PRESET, error);
}

const struct provenance *key_provenance(const struct key *key, const struct settings *settings)
{
	static const struct provenance changed = { .origin = ORIGIN_CHANGED };
	const struct preset *preset = settings->preset;

	return key_differs(key, settings, &preset->settings) ? &changed :
							       &preset->of_key[key - keys];
}

bool preset_is_default(const struct settings *settings)
{
	return !strcmp(preset_name(settings), DEFAULT_PRESET);
}
