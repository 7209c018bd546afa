/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Short forms of the pod's calls, which fail the test if the call fails. */
#ifndef TESTS_ADDRESS_H
#define TESTS_ADDRESS_H

#include <errno.h>
#include <string.h>

#include <linkmmu_pod.h>

#include "support/support.h"
#include "util/macros.h"

#define PAGE LINKMMU_PAGE_2M

/* Two nodes of two GPUs. */
enum {
	OWNER,
	NEIGHBOUR,
	PEER,
	OTHER_PEER,
	POD_GPUS,
	NODE_GPUS = 2
};

/* Zeros mean the shared layout and the default Link MMU. */
struct shape {
	enum linkmmu_layout layout;
	uint64_t stride;
	uint64_t page_size;
	uint32_t mmu_flags;
};

struct exported {
	uint32_t buffer;
	uint8_t *memory;
	struct linkmmu_buffer_handle handle;
};

#define assert_done(call) assert_succeeded(call, #call)
void assert_succeeded(int result, const char *call);
void assert_contains(const char *text, const char *part);

/* The call fails with @error, and the library's message has @cause in it. */
#define assert_refused(call, error, cause)                   \
	do {                                                 \
		assert_int_equal(call, error);               \
		assert_contains(linkmmu_pod_error(), cause); \
	} while (0)

struct linkmmu_pod *make_pod(struct shape shape);
struct exported export_buffer(struct linkmmu_pod *pod, uint32_t gpu, uint64_t length,
			      uint32_t rights);
uint64_t import_part(struct linkmmu_pod *pod, uint32_t gpu, const struct exported *exported,
		     uint64_t offset, uint64_t length);
struct linkmmu_route route_of(struct linkmmu_pod *pod, uint32_t gpu, uint64_t va);
struct linkmmu_access describe_access(uint32_t gpu, enum linkmmu_op op, uint64_t va, void *data,
				      uint64_t length);
struct linkmmu_access access_va(struct linkmmu_pod *pod, uint32_t gpu, enum linkmmu_op op,
				uint64_t va, void *data, uint64_t length);
struct linkmmu_access store_byte(struct linkmmu_pod *pod, uint32_t gpu, uint64_t va, uint8_t byte);
struct linkmmu_counters counters_of(struct linkmmu *mmu);
struct linkmmu_leaf leaf_at(struct linkmmu *mmu, uint64_t npa);

/* Empties the queue, which must hold just these names, in order, with spaces between. */
void assert_violations(struct linkmmu_pod *pod, const char *names);

int run_path_tests(void);
int run_refusal_tests(void);
int run_revoke_tests(void);
int run_handle_tests(void);
int run_placement_tests(void);

#endif /* TESTS_ADDRESS_H */
