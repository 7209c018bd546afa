// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/evictions.h"

_Static_assert(MAX_TENANTS <= LINKMMU_TENANTS, "a Link MMU tells all tenants apart");

/* Of one tenant, at one Link MMU. */
struct holding {
	uint64_t end_npa;
	uint32_t mmu; /* its place in tenants_at */
	uint32_t tenant;
};

ARRAY_STRUCT(holdings, struct holding);

static struct linkmmu *mmu_at(const struct run *run, uint32_t mmu)
{
	return placement_mmu_of(run->placement, mmu / NETWORKS, mmu % NETWORKS);
}

static bool add_holdings(struct holdings *holdings, const struct run *run,
			 const struct placement *placement, uint32_t tenant)
{
	const struct target *target = placement_targets(placement);

	array_for_each(op, &placement_graph(placement)->ops) {
		struct holding holding = {
			.end_npa = target->address + op->bytes,
			.mmu = op->to.gpu * NETWORKS +
			       network_between(run->settings, op->from.gpu, op->to.gpu),
			.tenant = tenant,
		};

		if (target++->translated && !array_append(holdings, holding))
			return false;
	}
	return true;
}

static bool list_holdings(struct holdings *holdings, const struct run *run)
{
	array_for_each(runner, &run->runners)
		for (uint32_t set = 0; set <= runner_routine(runner)->buffer_sets; set++)
			if (!add_holdings(holdings, run, runner->cache.placements[set],
					  runner->tenant - run->pod.tenants))
				return false;
	return true;
}

static int by_mmu_then_address(const void *left, const void *right)
{
	const struct holding *a = left, *b = right;

	return compare_u64(a->mmu, b->mmu) ?: compare_u64(a->end_npa, b->end_npa);
}

/* No page has two tenants, so the range of each may start where the one before has ended. */
static int declare(struct evictions *evictions, const struct run *run,
		   const struct holdings *holdings, struct error *error)
{
	const struct holding *before = NULL;

	array_for_each(holding, holdings) {
		bool is_first = !before || before->mmu != holding->mmu;
		struct linkmmu_tenant args = { sizeof(args), .tenant = holding->tenant,
					       .npa = is_first ? 0 : before->end_npa };

		if ((is_first || before->tenant != holding->tenant) &&
		    linkmmu_set_tenant(mmu_at(run, holding->mmu), &args))
			return error_failed(error, "cannot name the tenants of GPU %u: %s",
					    holding->mmu / NETWORKS,
					    linkmmu_reason_text(args.reason));
		evictions->tenants_at[holding->mmu] |= 1ULL << holding->tenant;
		before = holding;
	}
	return 0;
}

int evictions_init(struct evictions *evictions, const struct run *run, struct error *error)
{
	uint32_t tenants = run->pod.nr_tenants;
	struct holdings holdings = {};
	int result;

	evictions->tenants_at = calloc(run->pod.gpus, NETWORKS * sizeof(*evictions->tenants_at));
	if (!evictions->tenants_at || !array_reserve(&evictions->pairs, (size_t)tenants * tenants))
		return error_no_memory(error);
	for (uint32_t pair = 0; pair < tenants * tenants; pair++)
		evictions->pairs.items[evictions->pairs.count++] =
			(struct eviction_count){ .by = pair / tenants, .of = pair % tenants };

	if (list_holdings(&holdings, run)) {
		array_sort(&holdings, by_mmu_then_address);
		result = declare(evictions, run, &holdings, error);
	} else {
		result = error_no_memory(error);
	}
	array_free(&holdings);
	return result;
}

void evictions_free(struct evictions *evictions)
{
	array_free(&evictions->pairs);
	free(evictions->tenants_at);
	*evictions = (struct evictions){};
}

int evictions_read(struct evictions *evictions, const struct run *run, struct error *error)
{
	array_for_each(pair, &evictions->pairs) {
		uint64_t both = 1ULL << pair->by | 1ULL << pair->of, l1 = 0, l2 = 0;

		for (uint32_t mmu = 0; mmu < run->pod.gpus * NETWORKS; mmu++) {
			struct linkmmu_evictions args = { sizeof(args), .by = pair->by,
							  .of = pair->of };

			if ((evictions->tenants_at[mmu] & both) != both)
				continue;
			if (linkmmu_get_evictions(mmu_at(run, mmu), &args))
				return error_failed(error,
						    "cannot read the evictions of GPU %u: %s",
						    mmu / NETWORKS,
						    linkmmu_reason_text(args.reason));
			l1 += args.l1;
			l2 += args.l2;
		}
		pair->l1 = l1 - pair->l1;
		pair->l2 = l2 - pair->l2;
	}
	return 0;
}

static int most_first(const void *left, const void *right)
{
	const struct eviction_count *a = left, *b = right;

	return compare_u64(b->l2, a->l2)	 ?:
		       compare_u64(b->l1, a->l1) ?:
		       compare_u64(a->by, b->by) ?:
						   compare_u64(a->of, b->of);
}

void evictions_rank(struct evictions *evictions)
{
	typeof(evictions->pairs) *pairs = &evictions->pairs;

	array_sort(pairs, most_first);
	while (pairs->count && !pairs->items[pairs->count - 1].l1 &&
	       !pairs->items[pairs->count - 1].l2)
		pairs->count--;
}
