// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <signal.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/output/output.h"
#include "util/host.h"
#include "util/macros.h"
#include "util/suggest.h"

static command_entry command_help, command_version;

static const struct command {
	const char *name;
	command_entry *run;
	const char *summary; /* NULL keeps it out of the help */
} commands[] = {
	{ "run", command_run, "Run a collective on a pod and show what translation costs it" },
	{ "sweep", command_sweep, "Run every combination of lists of GPUs, sizes and settings" },
	{ "size", command_size, "Find the smallest TLBs and fewest walkers that a workload needs" },
	{ "replay", command_replay, "Feed one Link MMU from a CSV trace" },
	{ "report", command_report, "Turn results into one HTML file with charts" },
	{ "keys", command_keys, "List the settings, with their values and origins" },
	{ "presets", command_presets, "List the built-in fabrics, with the origin of each value" },
	{ "topology", command_topology,
	  "Show a pod's tiers of switches and its bisection bandwidth" },
	{ "list", command_list, "List the Link MMUs that are open in the module" },
	{ "stats", command_stats, "Show the counters of open Link MMUs, like vmstat" },
	{ "tune", command_tune, "Change the settings of open Link MMUs" },
	{ "flush", command_flush, "Empty the TLBs and walk caches of open Link MMUs" },
	{ "monitor", command_monitor, "Print faults, opens and closes as they happen" },
	{ "help", command_help, "Print this help, or a command's" },
	{ "--help", command_help, NULL },
	{ "-h", command_help, NULL },
	{ "--version", command_version, NULL },
};

static void print_usage(FILE *stream)
{
	fputs("Usage: linkmmu COMMAND [OPTION]...\n"
	      "       linkmmu --version\n"
	      "\n"
	      "Emulates the Link MMU, which translates the addresses of the stores that reach a\n"
	      "GPU over a scale-up fabric such as UALink or NVLink.\n"
	      "\n"
	      "Commands:\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (commands[i].summary)
			fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
	}
	fputs("\n"
	      "Exit status: 0 success, 1 a failed run or verification, 2 bad usage or input.\n"
	      "\n"
	      "Examples:\n"
	      "  linkmmu run alltoall --gpus 16 --size 1M\n"
	      "  linkmmu run --help\n",
	      stream);
}

static const struct command *find_command(const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return &commands[i];
		if (commands[i].run != command_help || commands[i].summary)
			suggest_offer(&suggestion, commands[i].name);
	}
	suggest_explain(&suggestion, "command", error);
	return NULL;
}

static int command_help(int argc, char **argv, struct error *error)
{
	const struct command *command;

	if (argc < 2) {
		print_usage(stdout);
		return 0;
	}
	command = find_command(argv[1], error);
	if (!command)
		return -1;
	if (command->run == command_help)
		return command_help(1, argv, error);
	return command->run(2, (char *[]){ argv[1], "--help", NULL }, error);
}

static int command_version(int argc, char **argv, struct error *error)
{
	puts("linkmmu " LINKMMU_VERSION);
	return 0;
}

int main(int argc, char **argv)
{
	const struct command *command;
	struct error error = {};

	/* A closed pipe or a file at its limit is then a write error, and is reported. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* If it came ignored, a child would leave no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	setvbuf(stderr, NULL, _IOLBF, 0);
	host_spare_address_space();

	if (argc < 2) {
		print_usage(stderr);
		return STATUS_BAD_INPUT;
	}
	command = find_command(argv[1], &error);
	if (command && !command->run(argc - 1, argv + 1, &error) && !flush_output(&error))
		return STATUS_OK;

	/* What was printed before the failure comes before its message. */
	fflush(stdout);
	host_blame_limit(&error);
	print_note("%s", error.message);
	return error.status;
}
