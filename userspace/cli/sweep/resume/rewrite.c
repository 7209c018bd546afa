// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The side file takes its place first, so a crash can leave a row in both files, but not in none. */
#include <string.h>
#include <unistd.h>

#include "cli/output/output.h"
#include "cli/sweep/resume/stored.h"
#include "util/outfile.h"

/* The first was read as a sweep's just now, and is locked. The second must be new. */
static const struct outfile_kind any_file = { "a sweep", "*", "*" };
static const struct outfile_kind no_file = { "a new file", "", "" };

struct rewrite {
	struct sweep_file *file;
	struct stored *stored;
	struct textfile source; /* follows the reader, which passes over titles and comments */
	struct outfile kept, side;
	bool widens;
	struct columns wide;
	bool side_has_header;
};

static void copy_line(const struct rewrite *rewrite, const struct outfile *file)
{
	fprintf(file->stream, "%s%s", rewrite->source.line, rewrite->file->destination.line_end);
}

/* Keeps all lines before @line, and leaves that in hand. */
static int advance_to(struct rewrite *rewrite, uint32_t line, struct error *error)
{
	int more;

	while ((more = textfile_next(&rewrite->source, error)) > 0 &&
	       rewrite->source.line_number < line)
		copy_line(rewrite, &rewrite->kept);
	return more < 0 ? -1 : 0;
}

static void keep(const struct rewrite *rewrite, const struct stored_row *row)
{
	FILE *stream = rewrite->kept.stream;

	if (!rewrite->widens) {
		copy_line(rewrite, &rewrite->kept);
		return;
	}
	if (row)
		csv_print_cells(stream, &rewrite->wide, row->cells);
	else
		csv_print_header(stream, &rewrite->wide);
	fputs(rewrite->file->destination.line_end, stream);
}

static int sort_row(void *context, const struct stored_row *row, uint32_t line, struct error *error)
{
	struct rewrite *rewrite = context;
	const char *cause = row && rewrite->stored ? stored_fault_of(rewrite->stored, row) : NULL;

	if (advance_to(rewrite, line, error))
		return -1;
	if (!row && rewrite->stored && !rewrite->side_has_header) {
		copy_line(rewrite, &rewrite->side);
		rewrite->side_has_header = true;
	}
	if (cause)
		copy_line(rewrite, &rewrite->side);
	else
		keep(rewrite, row);
	return outfile_check(cause ? &rewrite->side : &rewrite->kept, error);
}

static bool has_byte_order_mark(FILE *stream)
{
	char start[sizeof(UTF8_BOM)] = "";

	return pread(fileno(stream), start, sizeof(start) - 1, 0) > 0 && !strcmp(start, UTF8_BOM);
}

static int sort_lines(struct rewrite *rewrite, struct error *error)
{
	struct stored_reader reader = { .file = rewrite->file,
					.visit = sort_row,
					.context = rewrite };
	bool failed;

	if (textfile_open(&rewrite->source, rewrite->file->destination.reread_path, error))
		return -1;
	if (has_byte_order_mark(rewrite->source.stream))
		fputs(UTF8_BOM, rewrite->kept.stream);
	rewrite->source.max_line_bytes = MAX_JSON_LINE_BYTES;
	failed = stored_read(&reader, error) || advance_to(rewrite, UINT32_MAX, error);
	textfile_close(&rewrite->source);
	return failed ? -1 : 0;
}

static int open_kept(struct outfile *kept, const struct destination *destination,
		     struct error *error)
{
	struct stat status;

	if (outfile_init(kept, destination->name, &any_file, error))
		return -1;
	if (kept->is_direct || fstat(destination->descriptor, &status) ||
	    !outfile_is(kept, &status))
		return error_bad_input(error, "%s is in use elsewhere, and cannot be rewritten",
				       destination->name);
	return outfile_open(kept, error);
}

/* Its name ends in no format's suffix, so that a pattern such as part*.csv leaves it out. */
static int open_side(struct outfile *side, char *side_name, const char *name, struct error *error)
{
	unsigned int number = 0;
	struct stat status;

	do
		snprintf(side_name, PATH_MAX, "%s.superseded-%u", name, ++number);
	while (!lstat(side_name, &status) && strlen(side_name) + 1 < PATH_MAX);
	return outfile_init(side, side_name, &no_file, error) ?: outfile_open(side, error);
}

static int write_files(struct rewrite *rewrite, char *side_name, struct error *error)
{
	struct destination *destination = &rewrite->file->destination;

	if (open_kept(&rewrite->kept, destination, error) ||
	    (side_name && open_side(&rewrite->side, side_name, destination->name, error)) ||
	    sort_lines(rewrite, error) || outfile_close(&rewrite->kept, error))
		return -1;
	if (side_name &&
	    (outfile_close(&rewrite->side, error) || outfile_commit(&rewrite->side, error)))
		return -1;
	return destination_follow(destination, rewrite->kept.partial_path, error) ?:
		       outfile_commit(&rewrite->kept, error);
}

int stored_rewrite(struct sweep_file *file, struct stored *stored, char *side_name,
		   struct error *error)
{
	struct rewrite rewrite = {
		.file = file,
		.stored = stored,
		.widens = columns_are_lacking(&file->columns),
		.wide = file->columns,
	};
	int result;

	columns_use_all(&rewrite.wide);
	result = write_files(&rewrite, side_name, error);
	outfile_discard(&rewrite.kept);
	outfile_discard(&rewrite.side);
	if (rewrite.widens)
		file->columns = rewrite.wide;
	return result ? error_context(error, "--resume") : 0;
}

/* The shell would go on writing to the file that was replaced. */
int stored_check_rewritable(const struct sweep_file *file, const char *fault, const char *cause,
			    struct error *error)
{
	if (!file->destination.is_stdout)
		return 0;
	return error_bad_input(
		error,
		"--resume: %s: %s; the file must be rewritten, so give it with -o FILE and not with >>",
		fault, cause);
}

int stored_make_room(struct sweep_file *file, const char *const *cells, struct error *error)
{
	int fits = stored_would_hold(&file->columns, cells, error);

	if (fits)
		return fits < 0 ? -1 : 0;
	if (stored_check_rewritable(file, "columns are missing", "a new row needs them", error) ||
	    stored_rewrite(file, NULL, NULL, error))
		return -1;
	print_note("%s now has all of today's columns, since a new row needs some that it lacked",
		   file->destination.name);
	return 0;
}
