// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A system-wide PMU:
 *
 *   perf stat -a -e linkmmu/walk/,linkmmu/walk,gpu=3/ -- linkmmu run alltoall ...
 *
 * Each ioctl hands its counts to the running events as it returns. So they are exact
 * however files come, go and are reset, and perf never has to enter a Link MMU. Events
 * for a station or a source get theirs after each burst instead.
 *
 * perf ORs an event's terms together, so no PMU can tell gpu=0 from no term at all. Hence
 * there is a PMU for each set of filters, which requires just those. Users need only the
 * name linkmmu, since perf tries uncore_NAME and uncore_NAME_N for what does not fit NAME.
 */
#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "counters.h"
#include "pmu.h"

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(gpu, "config1:0-31");
PMU_FORMAT_ATTR(nic, "config1:32");
PMU_FORMAT_ATTR(station, "config1:33-40");
PMU_FORMAT_ATTR(source, "config1:41-50");

#define GPU_BITS GENMASK_ULL(31, 0)
#define NIC_BITS BIT_ULL(32)
#define STATION_BITS GENMASK_ULL(40, 33)
#define SOURCE_BITS GENMASK_ULL(50, 41)

/* The filters' bits in config1. A set of filters has a bit for each row. */
static const struct filter {
	struct attribute *term;
	u64 bits;
} filters[] = {
	{ &format_attr_gpu.attr, GPU_BITS },
	{ &format_attr_nic.attr, NIC_BITS },
	{ &format_attr_station.attr, STATION_BITS },
	{ &format_attr_source.attr, SOURCE_BITS },
};

static struct lmmu_pmu {
	struct pmu pmu;
	char name[sizeof("uncore_linkmmu_255")];
	u64 filter_bits;
} pmus[BIT(ARRAY_SIZE(filters))];

static u64 filter_bits(const struct pmu *pmu)
{
	return container_of(pmu, struct lmmu_pmu, pmu)->filter_bits;
}

static bool counts_bursts(const struct pmu *pmu)
{
	return filter_bits(pmu) & (STATION_BITS | SOURCE_BITS);
}

static bool has_event(const struct pmu *pmu, u64 number)
{
	switch (number) {
	case LINKMMU_A_COUNTERS_OUTSIDE_CHANGES:
	case LINKMMU_A_COUNTERS_MAPS:
	case LINKMMU_A_COUNTERS_UNMAPS:
	case LINKMMU_A_COUNTERS_INVALIDATIONS:
	case LINKMMU_A_COUNTERS_VIOLATIONS:
		return !counts_bursts(pmu);
	default:
		return number >= LINKMMU_FIRST_EVENT && number <= LINKMMU_A_COUNTERS_MAX;
	}
}

static atomic_t open_burst_events;

/* Covers the list, and the additions to each event's total. */
static DEFINE_RAW_SPINLOCK(running_lock);
static LIST_HEAD(running);

/* All that an event has counted, like a hardware register; hw.prev_count is its last reading. */
static local64_t *total_of(struct perf_event *event)
{
	return &event->hw.period_left;
}

bool lmmu_pmu_is_counting(void)
{
	return !list_empty(&running);
}

bool lmmu_pmu_counts_bursts(void)
{
	return atomic_read(&open_burst_events);
}

/* What a whole call has added, or what @burst has. */
static void add_counts(const struct lmmu *mmu, const struct linkmmu_burst *burst,
		       const struct linkmmu_counters *before)
{
	u64 label = mmu->config.gpu | FIELD_PREP(NIC_BITS, lmmu_is_nic(&mmu->config));
	struct linkmmu_counters now;
	struct perf_event *event;
	unsigned long flags;

	if (burst)
		label |= FIELD_PREP(STATION_BITS, burst->station) |
			 FIELD_PREP(SOURCE_BITS, burst->source);
	lmmu_get_counters(mmu, &now);
	raw_spin_lock_irqsave(&running_lock, flags);
	list_for_each_entry(event, &running, active_entry) {
		unsigned int number = event->attr.config;

		if (counts_bursts(event->pmu) == !!burst &&
		    (label & filter_bits(event->pmu)) == event->attr.config1)
			local64_add(lmmu_counter(&now, number) - lmmu_counter(before, number),
				    total_of(event));
	}
	raw_spin_unlock_irqrestore(&running_lock, flags);
}

void lmmu_pmu_count(const struct lmmu *mmu, const struct linkmmu_counters *before)
{
	add_counts(mmu, NULL, before);
}

void lmmu_pmu_count_burst(const struct lmmu *mmu, const struct linkmmu_burst *burst,
			  const struct linkmmu_counters *before)
{
	if (lmmu_pmu_counts_bursts())
		add_counts(mmu, burst, before);
}

static void destroy_burst_event(struct perf_event *event)
{
	atomic_dec(&open_burst_events);
}

/* Each event counts for all CPUs, so tools are told to open it on one. */
static unsigned int home_cpu(void)
{
	return cpumask_first(cpu_online_mask);
}

static int lmmu_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != event->pmu->type)
		return -ENOENT;

	/* The counts are of all users, however far perf_event_paranoid has been lowered. */
	if (!perfmon_capable())
		return -EACCES;
	if (is_sampling_event(event))
		return -EOPNOTSUPP;

	/* A task's context can outlive the module, and points to the PMU. */
	if (event->cpu < 0 || (event->attach_state & PERF_ATTACH_TASK))
		return -EINVAL;
	if (!has_event(event->pmu, attr->config) || (attr->config1 & ~filter_bits(event->pmu)) ||
	    attr->config2)
		return -EINVAL;
	if (counts_bursts(event->pmu)) {
		atomic_inc(&open_burst_events);
		event->destroy = destroy_burst_event;
	}
	event->cpu = home_cpu();
	local64_set(total_of(event), 0);
	return 0;
}

/* Takes no lock, since a BPF program can read an event in any context. */
static void lmmu_event_read(struct perf_event *event)
{
	s64 previous, total;

	do {
		previous = local64_read(&event->hw.prev_count);
		total = local64_read(total_of(event));
	} while (local64_cmpxchg(&event->hw.prev_count, previous, total) != previous);
	local64_add(total - previous, &event->count);
}

/* perf calls these with interrupts off. */
static void lmmu_event_start(struct perf_event *event, int flags)
{
	raw_spin_lock(&running_lock);
	if (list_empty(&event->active_entry))
		list_add(&event->active_entry, &running);
	event->hw.state = 0;
	raw_spin_unlock(&running_lock);
}

static void lmmu_event_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

/*
 * To add one event, perf stops and starts all the others, while ioctls end on other CPUs.
 * It does so between these two calls, so an event counts until the second finds it stopped.
 */
static void lmmu_pmu_disable(struct pmu *pmu)
{
}

static void lmmu_pmu_enable(struct pmu *pmu)
{
	struct perf_event *event, *next;

	raw_spin_lock(&running_lock);
	list_for_each_entry_safe(event, next, &running, active_entry) {
		if (event->pmu != pmu || !(event->hw.state & PERF_HES_STOPPED))
			continue;
		list_del_init(&event->active_entry);
		lmmu_event_read(event);
		event->hw.state |= PERF_HES_UPTODATE;
	}
	raw_spin_unlock(&running_lock);
}

static int lmmu_event_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		lmmu_event_start(event, flags);
	return 0;
}

static ssize_t cpumask_show(struct device *device, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%u\n", home_cpu());
}
static DEVICE_ATTR_RO(cpumask);

static u64 number_of(struct attribute *attribute)
{
	return container_of(attribute, struct perf_pmu_events_attr, attr.attr)->id;
}

static ssize_t event_number_show(struct device *device, struct device_attribute *attribute,
				 char *text)
{
	int length = sysfs_emit(text, "event=%llu", number_of(&attribute->attr));

	for (int i = 0; i < ARRAY_SIZE(filters); i++)
		if (filter_bits(dev_get_drvdata(device)) & filters[i].bits)
			length += sysfs_emit_at(text, length, ",%s=?", filters[i].term->name);
	return length + sysfs_emit_at(text, length, "\n");
}

static umode_t event_mode(struct kobject *directory, struct attribute *attribute, int index)
{
	const struct pmu *pmu = dev_get_drvdata(kobj_to_dev(directory));

	return has_event(pmu, number_of(attribute)) ? attribute->mode : 0;
}

static umode_t format_mode(struct kobject *directory, struct attribute *attribute, int index)
{
	u64 bits = filter_bits(dev_get_drvdata(kobj_to_dev(directory)));

	for (int i = 0; i < ARRAY_SIZE(filters); i++)
		if (attribute == filters[i].term && !(bits & filters[i].bits))
			return 0;
	return attribute->mode;
}

#define EVENT_ATTRIBUTE(NAME, name, field) \
	PMU_EVENT_ATTR_ID(name, event_number_show, LINKMMU_A_COUNTERS_##NAME),

static struct attribute *event_attributes[] = { LINKMMU_COUNTER_ATTRS(EVENT_ATTRIBUTE) NULL };

static struct attribute *format_attributes[] = {
	&format_attr_event.attr,   &format_attr_gpu.attr,    &format_attr_nic.attr,
	&format_attr_station.attr, &format_attr_source.attr, NULL,
};

static struct attribute *cpu_attributes[] = { &dev_attr_cpumask.attr, NULL };

static const struct attribute_group event_group = {
	.name = "events",
	.attrs = event_attributes,
	.is_visible = event_mode,
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attributes,
	.is_visible = format_mode,
};

static const struct attribute_group cpu_group = { .attrs = cpu_attributes };
static const struct attribute_group *pmu_groups[] = { &event_group, &format_group, &cpu_group,
						      NULL };

static int register_pmu(unsigned int set)
{
	struct lmmu_pmu *pmu = &pmus[set];

	for (int i = 0; i < ARRAY_SIZE(filters); i++)
		if (set & BIT(i))
			pmu->filter_bits |= filters[i].bits;
	if (set > 1)
		snprintf(pmu->name, sizeof(pmu->name), "uncore_linkmmu_%u", (u8)set);
	else
		strscpy(pmu->name, set ? "uncore_linkmmu" : "linkmmu", sizeof(pmu->name));

	pmu->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_invalid_context,
		.capabilities = PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_EXCLUDE,
		.attr_groups = pmu_groups,
		.pmu_disable = lmmu_pmu_disable,
		.pmu_enable = lmmu_pmu_enable,
		.event_init = lmmu_event_init,
		.add = lmmu_event_add,
		.del = lmmu_event_stop,
		.start = lmmu_event_start,
		.stop = lmmu_event_stop,
		.read = lmmu_event_read,
	};
	return perf_pmu_register(&pmu->pmu, pmu->name, -1);
}

static void unregister_pmus(unsigned int count)
{
	while (count--)
		perf_pmu_unregister(&pmus[count].pmu);
}

int lmmu_pmu_register(void)
{
	for (unsigned int set = 0; set < ARRAY_SIZE(pmus); set++) {
		int error = register_pmu(set);

		if (error) {
			unregister_pmus(set);
			return error;
		}
	}
	return 0;
}

void lmmu_pmu_unregister(void)
{
	unregister_pmus(ARRAY_SIZE(pmus));
}
