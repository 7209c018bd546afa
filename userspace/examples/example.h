/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the examples share: a pod of two GPUs, and a buffer on one that the other can store to. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <linkmmu_pod.h>

enum {
	SENDER,
	OWNER
};

static inline void check(int result)
{
	if (result < 0)
		errx(1, "%s", linkmmu_pod_error());
}

static inline struct linkmmu_pod *open_pod(void)
{
	struct linkmmu_pod_config config = {
		.size = sizeof(config),
		.backend = access(LINKMMU_DEVICE, F_OK) ? LINKMMU_BACKEND_LOCAL :
							  LINKMMU_BACKEND_KERNEL,
		.gpus = 2,
	};
	struct linkmmu_pod *pod;

	check(linkmmu_pod_create(&config, &pod));
	printf("backend: %s\n", linkmmu_backend_name(config.backend));
	return pod;
}

/* Allocates @buffer on the owner, and returns the address at which the sender sees it. */
static inline uint64_t share_buffer(struct linkmmu_pod *pod, struct linkmmu_alloc *buffer)
{
	struct linkmmu_import import = { .size = sizeof(import), .source = SENDER };

	*buffer = (struct linkmmu_alloc){ .size = sizeof(*buffer), .owner = OWNER, .length = 4096 };
	check(linkmmu_pod_alloc(pod, buffer));
	check(linkmmu_pod_export(pod, buffer->buffer, LINKMMU_RIGHT_WRITE, &import.handle));
	check(linkmmu_pod_import(pod, &import));
	return import.va;
}

static inline void store_text(struct linkmmu_pod *pod, uint64_t va, char *text)
{
	uint64_t start_ps = linkmmu_pod_time(pod);
	struct linkmmu_access request = {
		.size = sizeof(request),
		.source = SENDER,
		.op = LINKMMU_OP_WRITE,
		.va = va,
		.length = strlen(text) + 1,
		.data = text,
	};

	check(linkmmu_pod_access(pod, &request));
	printf("store \"%s\": %s, %s, %g ns\n", text, linkmmu_status_name(request.status),
	       linkmmu_outcome_name(request.outcome), (request.done_ps - start_ps) / 1e3);
}

/* Returns how many there were. */
static inline int print_violations(struct linkmmu_pod *pod)
{
	struct linkmmu_violation violation = { .size = sizeof(violation) };
	int count = 0;

	linkmmu_pod_audit(pod);
	for (; linkmmu_pod_read_violation(pod, &violation) > 0; count++)
		puts(violation.text);
	printf("%d violations\n", count);
	return count;
}

#endif /* EXAMPLE_H */
