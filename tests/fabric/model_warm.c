// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Warming: streams, probes, prefetches, and maps that flush. */
#include "fabric/model_state.h"
#include "support/abi.h"
#include "support/support.h"

/* A page that some stream has at some place. */
struct wish {
	uint64_t npa;
	uint32_t station;
	uint32_t source;
};

static bool skips_l1(const struct pod_model *model, size_t submission)
{
	return model->round->submissions[submission].warm == WARM_PREFETCH &&
	       model->settings->warm.prefetch_level == PREFETCH_TO_L2;
}

/* The L2 is for all stations, so for it they are one stream. */
static struct stream *stream_of(const struct pod_model *model, size_t submission, uint32_t source,
				uint32_t destination, uint32_t station)
{
	size_t pair = (submission * model->gpus + destination) * model->gpus + source;

	return &model->streams.items[pair * model->settings->mmu.stations +
				     (skips_l1(model, submission) ? 0 : station)];
}

static size_t place_of(const struct stream *stream, uint64_t npa)
{
	size_t place = 0;

	while (place < stream->pages.count && stream->pages.items[place].npa != npa)
		place++;
	return place;
}

static void name_pages(struct pod_model *model, size_t submission, uint32_t number)
{
	const struct op *op = op_of(model, number);
	uint64_t page = model->settings->mmu.page_size;
	uint64_t first = model->ops.items[number].target.address, end = first + op->bytes;
	/* The legs of a group go by the addresses of one of them. */
	uint64_t shift = first_target(model, number).address - first;

	for (uint64_t npa = first - first % page; npa < end; npa += page) {
		for (uint32_t station = 0; station < model->settings->mmu.stations; station++) {
			struct stream *stream = stream_of(model, submission, op->from.gpu,
							  op->to.gpu, station);
			uint64_t at = next_on_station(model, number, station,
						      max_u64(npa, first) + shift) -
				      shift;

			if (at < min_u64(npa + page, end) &&
			    place_of(stream, npa) == stream->pages.count)
				list_add(&stream->pages, (struct stream_page){ .npa = npa });
		}
	}
}

static void find_streams(struct pod_model *model, size_t submission)
{
	while (model->streams.count <
	       (submission + 1) * model->gpus * port_number(model, model->gpus, 0))
		list_add(&model->streams, (struct stream){});
	for (uint32_t number = 0; number < model->ops.count; number++)
		if (model->ops.items[number].submission == &model->round->submissions[submission] &&
		    crosses_a_node(model, op_of(model, number)))
			name_pages(model, submission, number);
}

void plan_warming(struct pod_model *model, size_t number)
{
	const struct model_submission *submission = &model->round->submissions[number];
	uint64_t lead = min_u64(model->settings->warm.map_lead_ps,
				submission->start_ps - submission->prepare_ps);

	if (model->round->placement && model->settings->mmu.flags & LINKMMU_CONFIG_FLUSH_ON_MAP &&
	    submission->start_ps)
		happen(model, submission->start_ps - lead, EVENT_UNRELATED_MAP, 0, number);
	if (submission->warm == WARM_NONE)
		return;
	find_streams(model, number);
	if (submission->warm == WARM_PREFETCH)
		happen(model, submission->prepare_ps, EVENT_FIRST_PREFETCHES, 0, number);
	else
		happen(model, submission->prepare_ps + model->fabric->chip_latency_ps,
		       EVENT_PROBES_ARE_READY, 0, number);
}

void map_unrelated_page(struct pod_model *model, size_t submission)
{
	uint64_t page = model->settings->mmu.page_size, npa = LINKMMU_WHOLE_SPACE - page;

	hardships[HARD_FLUSH]++;
	for (uint32_t gpu = 0; gpu < model->gpus; gpu++) {
		struct linkmmu_map map = {
			.size = sizeof(map),
			.rights = LINKMMU_RIGHTS_ALL,
			.source = LINKMMU_ANY_SOURCE,
			.time_ps = model->events.now,
			.npa = npa,
			.length = page,
		};
		struct linkmmu_unmap unmap = {
			.size = sizeof(unmap),
			.time_ps = model->events.now,
			.npa = npa,
			.length = page,
		};

		assert_int_equal(linkmmu_map(placement_mmu(model->round->placement, gpu), &map), 0);
		assert_int_equal(linkmmu_unmap(placement_mmu(model->round->placement, gpu), &unmap),
				 0);
	}
}

/* Returns whether any stream of the port is long enough to have a page at @place. */
static bool probe_place(struct pod_model *model, size_t submission, uint32_t source,
			uint32_t station, size_t place)
{
	size_t older = model->ops.count;

	for (uint32_t up = 1; up < model->gpus; up++) {
		uint32_t destination = (source + up) % model->gpus;
		const struct stream *stream = stream_of(model, submission, source, destination,
							station);
		struct model_op probe = {
			.op = { .from.gpu = source, .to.gpu = destination, .bytes = PROBE_SIZE },
			.submission = &model->round->submissions[submission],
			.is_probe = true,
			.bytes_to_land = PROBE_SIZE,
		};

		if (place >= stream->pages.count)
			continue;
		probe.target = (struct target){ stream->pages.items[place].npa, true };
		list_add(&model->ops, probe);
		join_port(model, station,
			  (struct share){ .op = model->ops.count - 1,
					  .address = probe.target.address });
		hardships[HARD_PROBE]++;
	}
	return model->ops.count > older;
}

void probes_are_ready(struct pod_model *model, size_t submission)
{
	uint64_t most = model->settings->warm.pretranslate_pages;

	for (uint32_t source = 0; source < model->gpus; source++)
		for (uint32_t station = 0; station < model->settings->mmu.stations; station++)
			for (size_t place = 0; most == UNLIMITED || place < most; place++)
				if (!probe_place(model, submission, source, station, place))
					break;
}

static void prefetch(struct pod_model *model, size_t submission, uint32_t gpu, struct wish wish)
{
	struct linkmmu_burst burst = {
		.time_ps = model->events.now,
		.npa = wish.npa,
		.count = 1,
		.bytes = PROBE_SIZE,
		.station = wish.station,
		.source = wish.source,
		.op = LINKMMU_OP_PREFETCH,
		.flags = skips_l1(model, submission) ? LINKMMU_BURST_SKIP_L1 : 0,
	};
	struct linkmmu_completion completion;
	struct linkmmu_submit submit = abi_submit(&burst, 1, &completion, 1);

	assert_int_equal(linkmmu_submit(placement_mmu(model->round->placement, gpu), &submit), 0);
}

static int compare_entries(const struct wish *a, const struct wish *b)
{
	return compare_u64(a->npa, b->npa) ?: compare_u64(a->station, b->station);
}

static int compare_wishes(const void *left, const void *right)
{
	const struct wish *a = left, *b = right;

	return compare_entries(a, b) ?: compare_u64(a->source, b->source);
}

/* By address and station, and not twice in a row for the same entry. *@last is the one before. */
static bool prefetch_place(struct pod_model *model, size_t submission, uint32_t gpu, size_t place,
			   struct wish *last)
{
	ARRAY(struct wish) wishes = {};
	bool any;

	for (uint32_t source = 0; source < model->gpus; source++) {
		uint32_t stations = skips_l1(model, submission) ? 1 : model->settings->mmu.stations;

		for (uint32_t station = 0; station < stations; station++) {
			struct stream *stream = stream_of(model, submission, source, gpu, station);

			if (place >= stream->pages.count)
				continue;
			stream->pages.items[place].is_asked_for = true;
			list_add(&wishes, ((struct wish){ stream->pages.items[place].npa, station,
							  source }));
		}
	}
	array_sort(&wishes, compare_wishes);
	array_for_each(wish, &wishes) {
		if (compare_entries(wish, last))
			prefetch(model, submission, gpu, *wish);
		*last = *wish;
	}
	any = wishes.count;
	array_free(&wishes);
	return any;
}

void prefetch_first_pages(struct pod_model *model, size_t submission)
{
	for (uint32_t gpu = 0; gpu < model->gpus; gpu++) {
		struct wish last = { .npa = UINT64_MAX };

		for (size_t place = 0; place < model->settings->warm.prefetch_distance; place++)
			if (!prefetch_place(model, submission, gpu, place, &last))
				break;
	}
}

void prefetch_beyond(struct pod_model *model, const struct model_burst *burst)
{
	const struct op *op = op_of(model, burst->op);
	size_t submission = model->ops.items[burst->op].submission - model->round->submissions;
	struct stream *stream = stream_of(model, submission, op->from.gpu, op->to.gpu,
					  burst->station);
	size_t place = place_of(stream,
				burst->address - burst->address % model->settings->mmu.page_size);
	size_t end = min_u64(place + 1 + model->settings->warm.prefetch_distance,
			     stream->pages.count);
	struct stream_page *pages = stream->pages.items;

	assert_true(place < stream->pages.count);
	if (pages[place].is_reached)
		return;
	pages[place].is_reached = true;
	while (++place < end) {
		if (pages[place].is_asked_for || pages[place].is_reached)
			continue;
		pages[place].is_asked_for = true;
		prefetch(model, submission, op->to.gpu,
			 (struct wish){ pages[place].npa, burst->station, op->from.gpu });
		hardships[HARD_PREFETCH_ON_THE_WAY]++;
	}
}
