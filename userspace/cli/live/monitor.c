// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu monitor */
#include "cli/commands.h"
#include "cli/live/live.h"
#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "util/macros.h"

enum monitor_option {
	OPTION_COUNT,
};

static const struct command_option monitor_options[] = {
	[OPTION_COUNT] = { "--count", "N", "Stop after N events" },
};

static const struct syntax syntax = {
	.usage = "Usage: linkmmu monitor [OPTION]...\n"
		 "\n"
		 "Prints a line when a Link MMU is opened or closed, and when requests fault. A\n"
		 "line on stderr says when it has begun to listen. Events are numbered, and where\n"
		 "some came too fast to be kept, a line says how many were lost.\n"
		 "\n" LIVE_NEEDS,
	.examples = "  linkmmu monitor --count 2\n"
		    "  linkmmu monitor --count 2 --json\n",
	.shared = TAKES_JSON,
	.options = monitor_options,
	.nr_options = ARRAY_SIZE(monitor_options),
};

/*
 * Fields of monitor: What monitor --json prints for each event.
 * @format_version: 1.
 * @sequence, event: Its number, and "open", "close", "fault" or "lost".
 * @id, gpu, nic, pid, uid, comm: The Link MMU and its owner, as in list.
 * @time_ns, npa, station, source, op: For a fault, the first request.
 * @status, cause: Why it failed, as in the CSV of replay.
 * @count: The consecutive requests that faulted, or the events that were lost.
 * @...all_counts
 */
static json_t *json_event(const char *name, uint64_t sequence)
{
	json_t *event = json_versioned();

	event = json_with(event, "sequence", json_count(sequence));
	return json_with(event, "event", json_string(name));
}

static json_t *json_event_of(const char *name, const struct genl_message *message)
{
	json_t *event = json_with(json_event(name, message->sequence), "id",
				  json_count(message->id));

	/* An owner gives its label later than it opens. */
	if (message->command == LINKMMU_CMD_OPEN_NTF)
		return event;
	return json_with_label(event, message);
}

/* Programs get the status as replay gives it, and people as the tracepoint prints it. */
static json_t *json_fault(const struct genl_message *message, bool as_json)
{
	const struct genl_fault *fault = &message->fault;
	json_t *event = json_event_of("fault", message);

	event = json_with(event, "time_ns", json_ns(fault->time_ps));
	event = json_with(event, "npa", json_string(format_address(fault->npa).text));
	event = json_with(event, "station", json_count(fault->station));
	event = json_with(event, "source", json_count(fault->source));
	event = json_with(event, "op", json_string(linkmmu_op_name(fault->op)));
	event = json_with(event, "count", json_count(fault->count));
	event = json_with(event, "status",
			  as_json ? json_count(fault->status) :
				    json_string(linkmmu_status_name(fault->status)));
	return json_with(event, "cause", json_string(linkmmu_cause_name(fault->cause)));
}

static json_t *json_close(const struct genl_message *message)
{
	return json_with_all_counters(json_with_owner(json_event_of("close", message), message),
				      &message->counters);
}

/* For people, the same fields as NAME=VALUE, but not those with parts. */
static int print_event(json_t *event, bool as_json, struct error *error)
{
	const char *name;
	json_t *value;

	if (as_json || !event)
		return print_json(event, error);
	printf("%lld %s", json_integer_value(json_object_get(event, "sequence")),
	       json_string_value(json_object_get(event, "event")));
	json_object_del(event, "format_version");
	json_object_del(event, "sequence");
	json_object_del(event, "event");
	json_object_foreach(event, name, value) {
		if (json_is_string(value))
			printf(" %s=%s", name, json_string_value(value));
		else if (json_is_integer(value))
			printf(" %s=%lld", name, json_integer_value(value));
		else if (json_is_boolean(value))
			printf(" %s=%d", name, json_is_true(value));
		else if (json_is_real(value))
			printf(" %s=%.3f", name, json_real_value(value));
	}
	putchar('\n');
	json_decref(event);
	return 0;
}

static int print_received(const struct genl_event *event, bool as_json, struct error *error)
{
	const struct genl_message *message = &event->message;

	if (event->overflowed)
		print_note("events come faster than they are printed, and some are being lost");
	if (event->lost &&
	    print_event(json_with(json_event("lost", message->sequence - event->lost), "count",
				  json_count(event->lost)),
			as_json, error))
		return -1;
	switch (message->command) {
	case LINKMMU_CMD_OPEN_NTF:
		return print_event(json_with_owner(json_event_of("open", message), message),
				   as_json, error);
	case LINKMMU_CMD_CLOSE_NTF:
		return print_event(json_close(message), as_json, error);
	case LINKMMU_CMD_FAULT_NTF:
		return print_event(json_fault(message, as_json), as_json, error);
	default:
		return 0;
	}
}

static int monitor(struct live *live, struct error *error)
{
	const char *count = live->options.values[OPTION_COUNT];
	uint64_t left = UINT64_MAX;

	if (count && parse_count_between(count, 1, UINT32_MAX, &left, error))
		return error_context(error, "--count");
	if (genl_client_open(&live->client, error) || genl_client_subscribe(&live->client, error))
		return -1;
	print_note("listening");
	while (left) {
		struct genl_event event;

		if (genl_client_wait(&live->client, UINT64_MAX, &event, error) ||
		    print_received(&event, live->options.json, error) || flush_output(error))
			return -1;
		left -= event.message.command != 0;
	}
	return 0;
}

int command_monitor(int argc, char **argv, struct error *error)
{
	return live_run(&syntax, monitor, argc, argv, error);
}
