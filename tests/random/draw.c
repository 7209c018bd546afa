// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "random/call.h"

static uint64_t draw_address(struct dice *dice, uint64_t page_size)
{
	uint64_t address = pick(dice, 0, 0, 0, 0, 0, PAGE_1G, LINKMMU_WHOLE_SPACE - PAGE_1G);

	address += pick(dice, 0, 0, 0, PAGE_2M, PAGE_1G - PAGE_2M);
	address += pick(dice, 0, 0, PAGE_4K, 2 * PAGE_4K, PAGE_2M - PAGE_4K);
	return address - address % page_size;
}

static uint64_t draw_page_size(struct dice *dice)
{
	if (one_in(dice, 3))
		return PAGE_4K << roll(dice, 19);
	return pick(dice, PAGE_4K, PAGE_4K, PAGE_2M, PAGE_2M, PAGE_1G);
}

static void draw_when(struct dice *dice, const struct file_state *file, __u32 *flags, __u64 *time)
{
	if (one_in(dice, 2))
		return;
	*flags &= ~LINKMMU_MAP_NOW;
	*time = file->counters.clock_ps + roll(dice, 3000 * NS);
}

static void draw_plugin_name(struct dice *dice, enum linkmmu_plugin_kind kind, char *name)
{
	struct linkmmu_plugin plugin = { .size = sizeof(plugin), .kind = kind };
	static struct linkmmu *catalogue;

	if (!catalogue)
		assert_int_equal(linkmmu_open(LINKMMU_BACKEND_LOCAL, &catalogue), 0);
	do
		plugin.index = roll(dice, 16);
	while (linkmmu_get_plugin(catalogue, &plugin));
	memcpy(name, plugin.name, sizeof(plugin.name));
}

static void draw_tlb(struct dice *dice, struct linkmmu_tlb_config *tlb)
{
	tlb->entries = pick(dice, 0, 2, 4, 32);
	tlb->ways = roll(dice, 3);
	tlb->mshrs = pick(dice, 1, 2, 16);
	tlb->index = roll(dice, LINKMMU_INDEX_HASH + 1);
	draw_plugin_name(dice, LINKMMU_PLUGIN_POLICY, tlb->policy);
}

static void draw_config(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->config = file->config;
	args->config.flags = one_in(dice, 8) ? LINKMMU_CONFIG_FLUSH_ON_MAP : 0;
	args->config.flags |= pick(dice, 0, LINKMMU_CONFIG_TIMED_INVALIDATION);
	args->config.stations = 1 + roll(dice, 4);
	args->config.page_size = draw_page_size(dice);
	args->config.walkers = pick(dice, 1, 2, 16);
	draw_tlb(dice, &args->config.l1);
	draw_tlb(dice, &args->config.l2);
	draw_plugin_name(dice, LINKMMU_PLUGIN_PREFETCHER, args->config.prefetcher);
}

static void draw_plugin(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->plugin.kind = roll(dice, LINKMMU_PLUGIN_PREFETCHER + 1);
	args->plugin.index = roll(dice, 4);
}

static void draw_map(struct dice *dice, const struct file_state *file, union any_args *args)
{
	uint64_t page_size = draw_page_size(dice);

	args->map = valid_map(draw_address(dice, page_size), 0, page_size);
	args->map.spa = draw_address(dice, page_size);
	args->map.length *= pick(dice, 1, 1, 2, 3);
	if (one_in(dice, 4)) {
		args->map.flags |= LINKMMU_MAP_SPARSE;
		args->map.length <<= pick(dice, 0, 9, 18);
	}
	args->map.flags |= pick(dice, 0, LINKMMU_MAP_REPLACE);
	args->map.flags |= pick(dice, 0, 0, LINKMMU_MAP_NO_INVALIDATE);
	args->map.flags |= one_in(dice, 8) ? LINKMMU_MAP_RETRY : 0;
	draw_when(dice, file, &args->map.flags, &args->map.time_ps);
}

static void draw_range(struct dice *dice, __u64 *start, __u64 *length)
{
	*length = one_in(dice, 30) ? LINKMMU_WHOLE_SPACE : draw_page_size(dice);
	*start = draw_address(dice, *length);
}

static void draw_unmap(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->unmap.flags = LINKMMU_MAP_NOW | pick(dice, 0, LINKMMU_MAP_NO_INVALIDATE);
	draw_range(dice, &args->unmap.npa, &args->unmap.length);
	draw_when(dice, file, &args->unmap.flags, &args->unmap.time_ps);
}

static void draw_invalidate(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->invalidate.flags = LINKMMU_MAP_NOW;
	draw_range(dice, &args->invalidate.npa, &args->invalidate.length);
	draw_when(dice, file, &args->invalidate.flags, &args->invalidate.time_ps);
}

static void draw_leaf(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->leaf.npa = draw_address(dice, 1);
}

static void draw_tenant(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->tenant.npa = draw_address(dice, 1);
	args->tenant.tenant = roll(dice, 3);
}

static void draw_evictions(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->evictions.by = roll(dice, 3);
	args->evictions.of = roll(dice, 3);
}

static void draw_pin(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->pin.spa = draw_address(dice, PAGE_4K);
	args->pin.length = PAGE_4K * (1 + roll(dice, 3));
	args->pin.address = AREA + PAGE_4K * roll(dice, 5);
}

static void draw_unpin(struct dice *dice, const struct file_state *file, union any_args *args)
{
	draw_range(dice, &args->unpin.spa, &args->unpin.length);
	args->unpin.flags = pick(dice, 0, 0, LINKMMU_UNPIN_UNBACKED, LINKMMU_UNPIN_KEEP);
	args->unpin.buffer = roll(dice, 3);
}

static void draw_wait(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->wait.time_ps = file->counters.clock_ps + roll(dice, 300 * NS);
}

static void draw_inject(struct dice *dice, const struct file_state *file, union any_args *args)
{
	struct linkmmu_inject *inject = &args->inject;

	inject->kind = roll(dice, LINKMMU_INJECT_RESET_PEER + 1);
	if (inject->kind != LINKMMU_INJECT_DROP_INVALIDATION &&
	    inject->kind != LINKMMU_INJECT_FAIL_MAP)
		inject->value = 1 + roll(dice, LINKMMU_CAUSE_RETRY);
	if (inject->kind != LINKMMU_INJECT_RESET_PEER) {
		inject->skip = roll(dice, 3);
		inject->count = roll(dice, 4);
	}
}

static void draw_audit(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->audit.flags = pick(dice, 0, LINKMMU_AUDIT_FINAL);
	args->audit.buffer = roll(dice, 3);
}

static void draw_export(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->export.buffer = roll(dice, 3);
	if (one_in(dice, 6))
		args->export.flags = LINKMMU_EXPORT_PHYSICAL;
	else
		draw_range(dice, &args->export.npa, &args->export.length);
}

static void draw_unexport(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->unexport.flags = roll(dice, 4);
	args->unexport.export_id = file->last_export_id - roll(dice, 3);
}

static void draw_import(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->import.source = roll(dice, 4);
	args->import.handle[0] = file->last_export_id - pick(dice, 0, 0, 1);
}

static void draw_withdraw(struct dice *dice, const struct file_state *file, union any_args *args)
{
	args->withdraw.flags = pick(dice, 0, LINKMMU_MAP_NO_INVALIDATE);
	args->withdraw.import_id = file->last_import.import_id - roll(dice, 2);
}

static void draw_burst(struct dice *dice, const struct file_state *file,
		       struct linkmmu_burst *burst)
{
	*burst = valid_burst(roll(dice, LINKMMU_OP_PREFETCH + 1), 0, NULL, 1);
	burst->npa = draw_address(dice, PAGE_4K);
	burst->station = roll(dice, file->config.stations);
	burst->source = roll(dice, LINKMMU_SOURCES);
	if (burst->op == LINKMMU_OP_PREFETCH) {
		burst->flags |= pick(dice, 0, LINKMMU_BURST_SKIP_L1);
		return;
	}
	burst->flags |= one_in(dice, 8) ? LINKMMU_BURST_PHYSICAL : 0;
	burst->count = pick(dice, 1, 1, 2, 16);
	burst->bytes = abi_is_atomic(burst->op) ? pick(dice, 4, 8) : pick(dice, 1, 24, 256);
	burst->interval_ps = pick(dice, 0, NS, 200 * NS);
	if (one_in(dice, 2))
		burst->data = AREA + roll(dice, MEMORY_SIZE - abi_data_size(burst));
}

/* All the bursts are drawn, so that a changed count finds more of them. */
static void draw_batch(struct dice *dice, const struct file_state *file, struct call *call)
{
	uint32_t count = one_in(dice, 20) ? CALL_BURSTS : 1 + roll(dice, 4);
	uint64_t time_ps = file->counters.clock_ps + roll(dice, 8000 * NS);
	bool timed = one_in(dice, 2), imported = one_in(dice, 6);

	for (uint32_t i = 0; i < CALL_BURSTS; i++) {
		struct linkmmu_burst *burst = &call->bursts[i];

		draw_burst(dice, file, burst);
		if (imported) {
			burst->npa = file->last_import.npa;
			burst->source = file->last_import.source;
		}
		if (timed) {
			burst->flags &= ~LINKMMU_BURST_NOW;
			burst->time_ps = time_ps;
			time_ps += burst->count * burst->interval_ps;
		}
	}
	call->args.submit = abi_submit(NULL, count, NULL, 16 * count);
	call->args.submit.bursts = AREA;
	call->args.submit.completions = AREA;
	call->args.submit.import_id = imported ? file->last_import.import_id : 0;
}

void draw_call(struct dice *dice, const struct file_state *file, struct call *call)
{
	static const struct {
		unsigned int command;
		unsigned int weight;
		void (*draw)(struct dice *dice, const struct file_state *file,
			     union any_args *args);
	} commands[] = {
		{ LINKMMU_SUBMIT, 46, NULL },
		{ LINKMMU_MAP, 15, draw_map },
		{ LINKMMU_UNMAP, 6, draw_unmap },
		{ LINKMMU_INVALIDATE, 5, draw_invalidate },
		{ LINKMMU_PIN, 8, draw_pin },
		{ LINKMMU_UNPIN, 4, draw_unpin },
		{ LINKMMU_SET_CONFIG, 8, draw_config },
		{ LINKMMU_GET_LEAF, 3, draw_leaf },
		{ LINKMMU_GET_PLUGIN, 2, draw_plugin },
		{ LINKMMU_RESET, 3, NULL },
		{ LINKMMU_GET_LIMITS, 1, NULL },
		{ LINKMMU_GET_CONFIG, 1, NULL },
		{ LINKMMU_GET_COUNTERS, 1, NULL },
		{ LINKMMU_WAIT, 2, draw_wait },
		{ LINKMMU_INJECT, 2, draw_inject },
		{ LINKMMU_READ_VIOLATION, 3, NULL },
		{ LINKMMU_AUDIT, 2, draw_audit },
		{ LINKMMU_EXPORT, 4, draw_export },
		{ LINKMMU_UNEXPORT, 4, draw_unexport },
		{ LINKMMU_IMPORT_HANDLE, 5, draw_import },
		{ LINKMMU_WITHDRAW, 3, draw_withdraw },
		{ LINKMMU_SET_TENANT, 3, draw_tenant },
		{ LINKMMU_GET_EVICTIONS, 2, draw_evictions },
	};
	unsigned int total = 0, drawn;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(commands); i++)
		total += commands[i].weight;
	drawn = roll(dice, total);
	for (i = 0; drawn >= commands[i].weight; i++)
		drawn -= commands[i].weight;
	memset(call, 0, sizeof(*call));
	call->command = commands[i].command;
	call->args.header.size = command_layouts[_IOC_NR(call->command)].size;
	if (call->command == LINKMMU_SUBMIT)
		draw_batch(dice, file, call);
	else if (commands[i].draw)
		commands[i].draw(dice, file, &call->args);
}
