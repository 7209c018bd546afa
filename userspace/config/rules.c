// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "config/rules.h"

#include <string.h>

#include "config/keys.h"
#include "util/macros.h"
#include "util/suggest.h"

/* Opens a Link MMU to put questions to, and gives its defaults. */
static struct linkmmu *open_reference(struct settings *defaults, struct error *error)
{
	struct linkmmu *mmu = NULL;
	int failure = linkmmu_open(LINKMMU_BACKEND_LOCAL, &mmu);

	*defaults = (struct settings){ .mmu.size = sizeof(defaults->mmu) };
	if (!failure)
		failure = linkmmu_get_config(mmu, &defaults->mmu);
	defaults->nic.mmu = defaults->mmu;
	defaults->nic.mmu.stations = 1;
	defaults->nic.mmu.flags |= LINKMMU_CONFIG_NIC;
	if (!failure)
		return mmu;
	linkmmu_close(mmu);
	error_set(error, STATUS_FAILED, "cannot read the defaults: %s", strerror(-failure));
	return NULL;
}

int settings_of_link_mmu(struct settings *settings, struct error *error)
{
	struct linkmmu *mmu = open_reference(settings, error);

	linkmmu_close(mmu);
	return mmu ? 0 : -1;
}

static void explain_plugin(const struct key *key, const char *name, struct linkmmu *mmu,
			   struct error *error)
{
	struct linkmmu_plugin plugin = { .size = sizeof(plugin), .kind = key->plugin };
	struct suggestion suggestion = { .typed = name };

	for (; !linkmmu_get_plugin(mmu, &plugin); plugin.index++)
		suggest_offer(&suggestion, plugin.name);
	suggest_explain(&suggestion, "value", error);
}

static uint64_t largest_value(const struct key *key, const struct linkmmu_limits *limits)
{
	if (key->type == KEY_TIME)
		return limits->max_latency_ps;
	if (key->offset == offsetof(struct settings, mmu.stations))
		return limits->max_stations;
	return limits->max_entries;
}

/* Puts the reason and the field in @config, which is one of @refused, into the user's terms. */
static int explain_refusal(const struct settings *refused, const struct linkmmu_config *config,
			   struct linkmmu *mmu, struct error *error)
{
	const struct key *key =
		key_at((const char *)config - (const char *)refused + config->refused_field);
	struct linkmmu_limits limits = { .size = sizeof(limits) };
	const char *reason = linkmmu_reason_text(config->reason);
	struct key_text value;

	if (!key || linkmmu_get_limits(mmu, &limits))
		return error_failed(error, "cannot configure the Link MMU: %s", reason);

	value = key_format(key, refused);
	switch (config->reason) {
	case LINKMMU_ERR_STATION_COUNT:
	case LINKMMU_ERR_LATENCY:
	case LINKMMU_ERR_NO_MSHRS:
	case LINKMMU_ERR_NO_WALKERS:
		key_explain_range(key, value.text, largest_value(key, &limits), error);
		break;
	case LINKMMU_ERR_PLUGIN:
		explain_plugin(key, value.text, mmu, error);
		break;
	case LINKMMU_ERR_PAGE_SIZE:
		error_set(error, STATUS_BAD_INPUT, "%s is not a power of two from 4K to 1G",
			  value.text);
		break;
	case LINKMMU_ERR_WAYS:
		/* A cache's entries are the key before its ways. */
		error_set(error, STATUS_BAD_INPUT,
			  "%s does not divide %s=%s; use a divisor, or full", value.text,
			  key[-1].name, key_format(&key[-1], refused).text);
		break;
	case LINKMMU_ERR_MAX_ENTRIES:
		error_set(
			error, STATUS_BAD_INPUT,
			"%s is too many; a Link MMU has room for %u entries, MSHRs and walkers in all, with those of all %u stations",
			value.text, limits.max_entries, config->stations);
		break;
	default:
		error_set(error, STATUS_BAD_INPUT, "%s is refused: %s", value.text, reason);
	}
	return error_context(error, "%s", key->name);
}

int settings_apply(const struct settings *settings, struct linkmmu *mmu, uint32_t gpu,
		   struct error *error)
{
	struct settings copy = *settings;
	struct linkmmu_config *config = copy.mmu.flags & LINKMMU_CONFIG_NIC ? &copy.nic.mmu :
									      &copy.mmu;

	config->gpu = gpu;
	return linkmmu_set_config(mmu, config) ? explain_refusal(&copy, config, mmu, error) : 0;
}

/*
 * Tries one value among the defaults, so that its error can name the line that it
 * came from. Rules between keys have to wait until all of them are set.
 */
static int check_alone(const struct key *key, const struct settings *settings, struct error *error)
{
	struct settings trial;
	struct linkmmu *mmu = open_reference(&trial, error);
	struct linkmmu_config *config = key->offset < sizeof(trial.mmu) ? &trial.mmu :
									  &trial.nic.mmu;
	int result = 0;

	if (!mmu)
		return -1;
	memcpy((char *)&trial + key->offset, (const char *)settings + key->offset, key->size);
	if (linkmmu_set_config(mmu, config) && config->reason != LINKMMU_ERR_WAYS &&
	    config->reason != LINKMMU_ERR_MAX_ENTRIES)
		result = explain_refusal(&trial, config, mmu, error);
	linkmmu_close(mmu);
	return result;
}

int settings_set(struct settings *settings, const char *name, const char *value,
		 struct error *error)
{
	const struct key *key = key_find(name, error);
	struct settings changed = *settings;

	if (!key)
		return -1;
	if (key_parse(key, value, &changed, error))
		return error_context(error, "%s", key->name);
	if ((memcmp(&changed.mmu, &settings->mmu, sizeof(changed.mmu)) ||
	     memcmp(&changed.nic.mmu, &settings->nic.mmu, sizeof(changed.nic.mmu))) &&
	    check_alone(key, &changed, error))
		return -1;
	*settings = changed;
	return 0;
}

static int check_fabric(const struct settings *settings, struct error *error)
{
	const struct fabric_settings *fabric = &settings->fabric;

	if (fabric->burst % fabric->request)
		return error_bad_input(error,
				       "fabric.burst: %s is not a multiple of fabric.request=%s",
				       format_size(fabric->burst).text,
				       format_size(fabric->request).text);
	if (fabric->credits != UNLIMITED && fabric->credits < credits_for(fabric->request))
		return error_bad_input(
			error,
			"fabric.credits: %u of %u bytes cannot hold one fabric.request=%s; use %u or more",
			fabric->credits, CREDIT_BYTES, format_size(fabric->request).text,
			credits_for(fabric->request));
	/* Workers advance in windows of the one-way latency, which so must not vanish. */
	if (fabric->link_latency_ps + fabric->switch_latency_ps < PS_PER_NS)
		return error_bad_input(
			error,
			"fabric.link_latency=%s and fabric.switch_latency=%s must add up to 1ns or more",
			format_time(fabric->link_latency_ps).text,
			format_time(fabric->switch_latency_ps).text);
	if (settings->layout_stride % settings->mmu.page_size)
		return error_bad_input(error, "layout.stride: %s is not a multiple of page_size=%s",
				       format_size(settings->layout_stride).text,
				       format_size(settings->mmu.page_size).text);
	return 0;
}

static int check_network(const struct settings *settings, struct error *error)
{
	const struct net_settings *net = &settings->net;

	if (net->burst % net->packet)
		return error_bad_input(error, "net.burst: %s is not a multiple of net.packet=%s",
				       format_size(net->burst).text, format_size(net->packet).text);
	if (net->buffer < net->packet)
		return error_bad_input(error, "net.buffer: %s cannot hold one net.packet=%s",
				       format_size(net->buffer).text,
				       format_size(net->packet).text);
	return 0;
}

int settings_check(const struct settings *settings, struct error *error)
{
	struct settings defaults, of_nic = settings_of_network(settings, NETWORK_SCALE_OUT);
	struct linkmmu *mmu = open_reference(&defaults, error);
	int result;

	if (!mmu)
		return -1;
	result = settings_apply(settings, mmu, 0, error) ?: settings_apply(&of_nic, mmu, 0, error);
	linkmmu_close(mmu);
	return result ?: check_fabric(settings, error) ?: check_network(settings, error);
}
