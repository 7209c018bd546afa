// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* One Link MMU's mappings and requests, as the file that linkmmu replay reads. */
#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "cli/output/output.h"
#include "cli/run/recording.h"
#include "config/presets.h"
#include "replay/file.h"
#include "util/format_version.h"
#include "util/macros.h"
#include "util/textfile.h"

#define HEADER \
	"time_ns,station,source,op,npa,bytes,count,interval_ns,spa,rights,page_size,flags,format_version\n"

/* At least as many as the file has beside its pages and bursts. */
#define OTHER_LINES 8

const struct outfile_kind replay_file_kind = {
	.noun = "a trace",
	.start = "# What the Link MMU of GPU *\n# linkmmu replay *\ntime_ns,*,format_version\n*",
	.end = "*,[1-9]\n",
};

typedef ARRAY(uint64_t) address_array_t;

static bool is_plain(const char *word)
{
	for (; *word; word++)
		if (!isalnum((unsigned char)*word) && !strchr("+,-./:=@_", *word))
			return false;
	return true;
}

/* As a shell reads it back, and on one line whatever it holds. */
static void write_path(FILE *stream, const char *path)
{
	if (*path == '-')
		fputs("./", stream);
	if (is_plain(path)) {
		fputs(path, stream);
		return;
	}
	fputs("$'", stream);
	for (const unsigned char *next = (const unsigned char *)path; *next; next++)
		fprintf(stream, isprint(*next) && !strchr("'\\", *next) ? "%c" : "\\x%02x", *next);
	fputc('\'', stream);
}

static void write_comment(const struct replay_writer *writer, const struct experiment *experiment)
{
	FILE *stream = writer->file.stream;

	fprintf(stream, "# What the Link MMU of GPU %u%s received in ", writer->gpu,
		replay_writer_owner(writer));
	print_text(stream, experiment->workload.collective);
	fprintf(stream, " of %s on %u GPUs", format_size(experiment->workload.size).text,
		experiment->workload.graph.gpus);
	if (experiment->spec.request.path) {
		fputs(", from ", stream);
		print_text(stream, experiment->spec.request.path);
	}
	fputs(". To replay it:\n# linkmmu replay ", stream);
	write_path(stream, writer->file.is_direct ? "FILE" : writer->file.name);
	if (writer->network == NETWORK_SCALE_OUT)
		fputs(" --kind nic", stream);
	if (!preset_is_default(&experiment->spec.settings))
		fprintf(stream, " --preset %s", preset_name(&experiment->spec.settings));
	for (size_t i = 0; i < nr_keys; i++)
		if (key_origin(&keys[i], &experiment->spec.settings) == ORIGIN_CHANGED)
			fprintf(stream, " --set %s=%s", keys[i].name,
				key_format(&keys[i], &experiment->spec.settings).text);
	fputc('\n', stream);
}

/* @format gives all cells but the last. */
static PRINTF_LIKE(2, 3) void write_row(FILE *stream, const char *format, ...)
{
	va_list cells;

	va_start(cells, format);
	vfprintf(stream, format, cells);
	va_end(cells);
	fprintf(stream, ",%u\n", FORMAT_VERSION);
}

static bool get_leaf(struct linkmmu *mmu, uint64_t npa, struct linkmmu_leaf *leaf)
{
	*leaf = (struct linkmmu_leaf){ .size = sizeof(*leaf), .npa = npa };
	return !linkmmu_get_leaf(mmu, leaf);
}

static void write_map(FILE *stream, const struct linkmmu_leaf *leaf)
{
	write_row(stream, ",,%s,map,0x%llx,%llu,,,0x%llx,%s%s%s,%s,",
		  leaf->source == LINKMMU_ANY_SOURCE ? "any" : format_count(leaf->source).text,
		  leaf->npa, leaf->span, leaf->spa, leaf->rights & LINKMMU_RIGHT_READ ? "r" : "-",
		  leaf->rights & LINKMMU_RIGHT_WRITE ? "w" : "-",
		  leaf->rights & LINKMMU_RIGHT_ATOMIC ? "a" : "-",
		  format_size(leaf->page_size).text);
}

static bool find_targets(const struct placement *placement, uint32_t gpu, address_array_t *npas)
{
	for (; placement; placement = placement_next(placement)) {
		const struct target *target = placement_targets(placement);

		array_for_each(op, &placement_graph(placement)->ops) {
			if (op_is_remote(op) && op->to.gpu == gpu && target->translated &&
			    !array_append(npas, target->address))
				return false;
			target++;
		}
	}
	array_sort(npas, compare_u64_items);
	return true;
}

/*
 * Each mapped range has a transfer that lands in it, so the pages around those are
 * all. The ones that no request touches count too: a prefetcher may walk to them.
 */
static int write_maps(struct replay_writer *writer, struct linkmmu *mmu,
		      const address_array_t *targets, struct error *error)
{
	struct linkmmu_leaf leaf;
	uint64_t end = 0;

	for (size_t i = 0; i < targets->count; i++) {
		uint64_t npa = targets->items[i] + 1;

		if (targets->items[i] < end)
			continue;
		while (npa && get_leaf(mmu, npa - 1, &leaf))
			npa = (npa - 1) & -leaf.span;
		for (end = npa; get_leaf(mmu, end, &leaf); end += leaf.span, writer->changes++)
			write_map(writer->file.stream, &leaf);
		if (outfile_check(&writer->file, error))
			return error_context(error, "--trace");
	}
	return 0;
}

int replay_writer_begin(struct replay_writer *writer, const struct experiment *experiment,
			const struct placement *placement, struct error *error)
{
	address_array_t targets = {};
	int result;

	write_comment(writer, experiment);
	fputs(HEADER, writer->file.stream);
	if (find_targets(placement, writer->gpu, &targets))
		result = write_maps(writer,
				    placement_mmu_of(placement, writer->gpu, writer->network),
				    &targets, error);
	else
		result = error_no_memory(error);
	array_free(&targets);
	write_row(writer->file.stream, ",,,reset,,,,,,,,");
	return result;
}

static void write_passing_map(struct replay_writer *writer, const struct linkmmu_map *map)
{
	write_row(writer->file.stream, "%s,,any,map,0x%llx,%llu,,,0x%llx,rwa,%s,",
		  format_ns(map->time_ps).text, map->npa, map->length, map->spa,
		  format_size(map->length).text);
	write_row(writer->file.stream, "%s,,,unmap,0x%llx,%llu,,,,,,", format_ns(map->time_ps).text,
		  map->npa, map->length);
	writer->changes += 2;
}

int replay_writer_translated(struct replay_writer *writer, const struct observed_batch *batch,
			     struct error *error)
{
	if (batch->gpu != writer->gpu || batch->network != writer->network)
		return 0;
	if (batch->passing_map)
		write_passing_map(writer, batch->passing_map);
	for (size_t i = 0; i < batch->nr_bursts; i++) {
		const struct linkmmu_burst *burst = &batch->bursts[i];

		if (burst->flags & LINKMMU_BURST_PHYSICAL)
			continue;
		write_row(writer->file.stream, "%s,%u,%u,%s,0x%llx,%u,%u,%s,,,,%s",
			  format_ns(burst->time_ps).text, burst->station, burst->source,
			  linkmmu_op_name(burst->op), burst->npa, burst->bytes, burst->count,
			  format_ns(burst->interval_ps).text,
			  burst->flags & LINKMMU_BURST_SKIP_L1 ? "l2" : "");
		writer->bursts++;
		writer->requests += burst->count;
	}
	if (outfile_check(&writer->file, error))
		return error_context(error, "--trace");
	if (writer->requests > REPLAY_MAX_REQUESTS ||
	    writer->changes + writer->bursts + OTHER_LINES > TEXTFILE_MAX_LINES)
		return error_bad_input(
			error,
			"--trace: replay reads up to %s requests in %s lines, and GPU %u receives more; use a smaller --size",
			format_grouped(REPLAY_MAX_REQUESTS).text,
			format_grouped(TEXTFILE_MAX_LINES).text, writer->gpu);
	return 0;
}

int replay_writer_end(struct replay_writer *writer, const struct placement *placement,
		      struct error *error)
{
	return run_read_counters(placement_mmu_of(placement, writer->gpu, writer->network),
				 writer->gpu, &writer->counters, error);
}

/* What has gone into a pipe cannot be taken back, but it can end in a row that replay refuses. */
void replay_writer_abandon(struct replay_writer *writer)
{
	fputs("the run failed and this trace is incomplete\n", writer->file.stream);
}
