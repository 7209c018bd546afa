// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "config/file.h"
#include "config/rules.h"
#include "fuzz/fuzz.h"
#include "config/keys.h"

#define SMALL_ENTRIES 32768

static void check_values_read_back(const struct settings *settings, uint64_t *digest)
{
	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		struct settings copy = *default_settings();
		struct key_text value;
		struct error error;

		if (!key_differs(key, settings, &copy))
			continue;
		value = key_format(key, settings);
		if (key_parse(key, value.text, &copy, &error) || key_differs(key, settings, &copy))
			finding("%s is printed as '%s', which does not read back", key->name,
				value.text);
		digest_add_text(digest, key->name);
		digest_add_text(digest, value.text);
	}
}

static bool is_small(const struct settings *settings)
{
	const struct linkmmu_config *mmu = &settings->mmu;
	double entries = mmu->stations * ((double)mmu->l1.entries + mmu->l1.mshrs) +
			 mmu->l2.entries + mmu->l2.mshrs + mmu->walkers;

	for (size_t i = 0; i < sizeof(mmu->pwc_entries) / sizeof(*mmu->pwc_entries); i++)
		entries += mmu->pwc_entries[i];
	return entries <= SMALL_ENTRIES && (settings->staging.mode == STAGING_DIRECT ||
					    settings->staging.size <= LINKMMU_PAGE_2M);
}

int fuzz_config(const char *path, uint64_t *digest, struct error *error)
{
	struct experiment_spec spec = default_experiment(workload_alltoall);

	if (settings_read_file(&spec.settings, path, error)) {
		for (size_t i = 0; i < nr_keys; i++)
			require(!key_differs(&keys[i], &spec.settings, default_settings()));
		return -1;
	}
	check_values_read_back(&spec.settings, digest);
	if (!is_small(&spec.settings))
		return 0;

	/* Keys that do not fit together may come from anywhere, so that refusal names no file. */
	spec.request.gpus = 2;
	spec.request.size = 2000;
	if ((settings_check(&spec.settings, error) || try_experiment(&spec, digest, error)) &&
	    error->status != STATUS_BAD_INPUT)
		finding("%s", error->message);
	return 0;
}
