// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A table can have millions of lines, and a cache millions of empty slots, which a seq_file
 * would search in one go. Here a reader makes a page of text in short visits, and the owner
 * runs in between. Only leaves are shown, since the other entries hold the host's addresses.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "debugfs.h"

#define STEPS_PER_VISIT 4096
#define STEPS_PER_LINE 512
#define LONGEST_LINE 160

#define LEAF_HEADINGS "npa               size  spa               rights source"

struct reader;

struct listing {
	const char *heading;
	/* Prints a line at most, and moves the cursor on. False at the end. */
	bool (*step)(struct reader *reader, const struct lmmu *mmu);
};

struct reader {
	struct lmmu_instance *instance;
	const struct listing *listing;
	struct mutex lock; /* covers all below */
	u64 npa; /* the cursor in the table */
	u32 cache, place; /* the cursor in the caches: slots, then fills */
	bool ended;
	loff_t sent;
	size_t length;
	char text[3840];
};

static struct dentry *root;

static __printf(2, 3) void print(struct reader *reader, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	reader->length += vscnprintf(reader->text + reader->length,
				     sizeof(reader->text) - reader->length, format, args);
	va_end(args);
}

/* A walk cache's entry is a leaf with no pte. */
static void print_leaf(struct reader *reader, u64 npa, struct lmmu_leaf leaf)
{
	u16 rights = lmmu_pte_rights(leaf.pte), source = lmmu_pte_gpu(leaf.pte);
	char size[sizeof("512G")];

	snprintf(size, sizeof(size), "%u%c", 1U << leaf.shift % 10, "BKMGT"[leaf.shift / 10]);
	print(reader, "0x%015llx %-5s ", npa, size);
	if (!leaf.pte) {
		print(reader, "%-17s %-6s %-6s", "-", "-", "-");
		return;
	}
	print(reader, "0x%015llx %c%c%c%c   ", lmmu_leaf_translate(leaf, npa),
	      rights & LINKMMU_RIGHT_READ ? 'r' : '-', rights & LINKMMU_RIGHT_WRITE ? 'w' : '-',
	      rights & LINKMMU_RIGHT_ATOMIC ? 'a' : '-', leaf.pte & LMMU_PTE_RETRY ? '!' : ' ');
	if (source == LINKMMU_ANY_SOURCE)
		print(reader, "%-6s", "any");
	else
		print(reader, "%-6u", source);
}

static bool table_has(const struct lmmu *mmu, u64 npa, struct lmmu_leaf leaf)
{
	struct lmmu_leaf live;

	if (npa >= LINKMMU_WHOLE_SPACE)
		return false;
	live = lmmu_live_leaf(mmu, npa);
	return live.pte == leaf.pte && live.shift == leaf.shift;
}

static bool step_in_table(struct reader *reader, const struct lmmu *mmu)
{
	struct lmmu_leaf leaf;
	unsigned int steps = 0;
	u64 first;

	leaf = lmmu_pgtable_next(&mmu->table, &reader->npa, LINKMMU_WHOLE_SPACE - 1);
	if (!leaf.pte)
		return false;
	first = reader->npa;
	print_leaf(reader, first, leaf);
	do {
		u64 end = (reader->npa | (lmmu_pgtable_span(&mmu->table, reader->npa) - 1)) + 1;

		leaf.pte += ((end - reader->npa) >> leaf.shift) * lmmu_pte_step(leaf.shift);
		reader->npa = end;
	} while (++steps < STEPS_PER_LINE && table_has(mmu, reader->npa, leaf));
	print(reader, " %llu\n", (reader->npa - first) >> leaf.shift);
	return true;
}

/* The L1s, the L2, the walk caches, and then NULL. */
static const struct lmmu_tlb *cache_at(const struct lmmu_hierarchy *hierarchy, u32 cache)
{
	if (cache < hierarchy->nr_stations)
		return &hierarchy->stations[cache].l1.tlb;
	cache -= hierarchy->nr_stations;
	if (!cache)
		return &hierarchy->l2.tlb;
	return cache <= LINKMMU_WALK_CACHES ? &hierarchy->walk_caches[cache - 1] : NULL;
}

/* @holder is NULL for an entry that is awaited. */
static void print_entry(struct reader *reader, const struct lmmu *mmu,
			const struct lmmu_entry *entry, const struct lmmu_sets *holder)
{
	struct lmmu_leaf leaf = lmmu_entry_leaf(entry);
	u64 npa = lmmu_tag_npa(entry->tag);
	u32 stations = mmu->hierarchy->nr_stations;

	if (reader->cache < stations)
		print(reader, "l1.%-3u ", reader->cache);
	else if (reader->cache == stations)
		print(reader, "l2     ");
	else
		print(reader, "pwc%-3u ", reader->cache - stations - 1);
	if (holder)
		print(reader, "held    %-7u ",
		      lmmu_sets_set_of(holder, entry - holder->slots.entries));
	else
		print(reader, "awaited %-7s ", "-");
	print_leaf(reader, npa, leaf);
	print(reader, " %-5s %llu\n", leaf.pte && !table_has(mmu, npa, leaf) ? "yes" : "no",
	      entry->due_ps);
}

static bool step_in_caches(struct reader *reader, const struct lmmu *mmu)
{
	const struct lmmu_tlb *tlb = cache_at(mmu->hierarchy, reader->cache);
	const struct lmmu_slots *slots;
	u32 place = reader->place++;

	if (!tlb)
		return false;
	slots = &tlb->sets.slots;
	if (!tlb->page_sizes || place >= slots->count + tlb->fills.used_slots) {
		reader->cache++;
		reader->place = 0;
	} else if (place >= slots->count) {
		const struct lmmu_entry *fill = &tlb->fills.slots.entries[place - slots->count];

		if (fill->tag)
			print_entry(reader, mmu, fill, NULL);
	} else if (lmmu_sets_holds(&tlb->sets, place)) {
		print_entry(reader, mmu, &slots->entries[place], &tlb->sets);
	}
	return true;
}

static const struct listing table_listing = { LEAF_HEADINGS " pages", step_in_table };

static const struct listing cache_listing = {
	"cache  state   set     " LEAF_HEADINGS " stale due_ps",
	step_in_caches,
};

static bool wants_more(const struct reader *reader)
{
	return !reader->ended && reader->length + LONGEST_LINE < sizeof(reader->text);
}

/* The text may still be empty afterwards. */
static int make_text(struct reader *reader)
{
	int error = lmmu_instance_visit(reader->instance);

	if (error)
		return error;
	reader->sent = 0;
	reader->length = 0;
	for (int steps = 0; steps < STEPS_PER_VISIT && wants_more(reader); steps++)
		reader->ended = !reader->listing->step(reader, reader->instance->mmu);
	lmmu_instance_leave(reader->instance);
	cond_resched();
	return 0;
}

static ssize_t listing_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	struct reader *reader = file->private_data;
	ssize_t result = mutex_lock_killable(&reader->lock);

	if (result)
		return result;
	while (!result && reader->sent == reader->length && !reader->ended)
		result = fatal_signal_pending(current) ? -EINTR : make_text(reader);
	if (!result)
		result = simple_read_from_buffer(buffer, size, &reader->sent, reader->text,
						 reader->length);
	mutex_unlock(&reader->lock);
	return result;
}

static int listing_open(struct inode *inode, struct file *file, const struct listing *listing)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return -ENOMEM;
	reader->instance = inode->i_private;
	reader->listing = listing;
	mutex_init(&reader->lock);
	print(reader, "%s\n", listing->heading);
	file->private_data = reader;

	/* It is a stream, but head(1) complains if it cannot seek in a regular file. */
	file->f_mode &= ~FMODE_PREAD;
	return 0;
}

static int listing_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	mutex_destroy(&reader->lock);
	kfree(reader);
	return 0;
}

static int table_open(struct inode *inode, struct file *file)
{
	return listing_open(inode, file, &table_listing);
}

static int caches_open(struct inode *inode, struct file *file)
{
	return listing_open(inode, file, &cache_listing);
}

static const struct file_operations table_operations = {
	.owner = THIS_MODULE,
	.open = table_open,
	.read = listing_read,
	.llseek = noop_llseek,
	.release = listing_release,
};

static const struct file_operations cache_operations = {
	.owner = THIS_MODULE,
	.open = caches_open,
	.read = listing_read,
	.llseek = noop_llseek,
	.release = listing_release,
};

static int info_show(struct seq_file *text, void *unused)
{
	lmmu_instance_show(text->private, text);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(info);

void lmmu_debugfs_add(struct lmmu_instance *instance)
{
	char name[sizeof("18446744073709551615")];

	snprintf(name, sizeof(name), "%llu", instance->id);
	instance->debugfs = debugfs_create_dir(name, root);
	debugfs_create_file("info", 0400, instance->debugfs, instance, &info_fops);
	debugfs_create_file("page_table", 0400, instance->debugfs, instance, &table_operations);
	debugfs_create_file("tlbs", 0400, instance->debugfs, instance, &cache_operations);
}

void lmmu_debugfs_remove(struct lmmu_instance *instance)
{
	debugfs_remove(instance->debugfs);
}

void lmmu_debugfs_register(void)
{
	root = debugfs_create_dir("linkmmu", NULL);
}

void lmmu_debugfs_unregister(void)
{
	debugfs_remove(root);
}
