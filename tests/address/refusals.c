// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each case breaks one field of a good request. */
#include "address/address.h"

#define assert_breaks(call, good, field, value, error, cause) \
	do {                                                  \
		typeof(good) bad = good;                      \
		bad.field = value;                            \
		assert_refused(call, error, cause);           \
	} while (0)

static void test_bad_pods(void **state)
{
	struct linkmmu_config mmu = { .size = sizeof(mmu) };
	struct linkmmu_pod_config good = {
		.size = sizeof(good),
		.backend = test_backend(),
		.gpus = 2,
		.layout = LINKMMU_LAYOUT_PER_SOURCE,
		.stride = PAGE,
	};
	struct linkmmu_pod *pod = NULL;

	assert_breaks(linkmmu_pod_create(&bad, &pod), good, size, 8, -EINVAL, "size");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, flags, 2, -EOPNOTSUPP, "0x2");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, gpus, 0, -EINVAL, "1 to 1024");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, gpus, 1025, -EINVAL, "1025");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, layout, 2, -EOPNOTSUPP, "layout 2");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, layout, 0, -EINVAL, "stride");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, stride, 4096, -EINVAL, "page size");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, stride, 1ULL << 57, -EOVERFLOW, "57");
	assert_breaks(linkmmu_pod_create(&bad, &pod), good, mmu, &mmu, -EINVAL, "configuration");
	assert_null(pod);

	assert_done(linkmmu_pod_create(&good, &pod));
	assert_null(linkmmu_pod_mmu(pod, 2));
	assert_int_equal(linkmmu_get_config(linkmmu_pod_mmu(pod, 1), &mmu), 0);
	assert_int_equal(mmu.gpu, 1);
	assert_refused(linkmmu_pod_wait(pod, UINT64_MAX), -EOVERFLOW, "time");
	linkmmu_pod_destroy(pod);
}

static void test_a_longer_struct_needs_a_zero_tail(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct {
		struct linkmmu_alloc known;
		uint64_t newer;
	} alloc = { { .size = sizeof(alloc), .length = 1 }, 1 };

	assert_refused(linkmmu_pod_alloc(pod, &alloc.known), -E2BIG, "fields");
	alloc.newer = 0;
	assert_done(linkmmu_pod_alloc(pod, &alloc.known));
	assert_int_equal(alloc.known.buffer, 1);
	assert_int_equal(alloc.known.size, sizeof(alloc));
	assert_int_equal(alloc.newer, 0);
	linkmmu_pod_destroy(pod);
}

static void test_bad_buffers_and_exports(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct linkmmu_alloc good = { .size = sizeof(good), .length = 1 };
	struct linkmmu_buffer_handle handle;

	assert_breaks(linkmmu_pod_alloc(pod, &bad), good, flags, 2, -EOPNOTSUPP, "flags");
	assert_breaks(linkmmu_pod_alloc(pod, &bad), good, owner, POD_GPUS, -EINVAL, "GPU 4");
	assert_breaks(linkmmu_pod_alloc(pod, &bad), good, length, 0, -EINVAL, "byte");
	assert_breaks(linkmmu_pod_alloc(pod, &bad), good, page_size, 3 * PAGE, -EOPNOTSUPP,
		      "page size");
	assert_breaks(linkmmu_pod_alloc(pod, &bad), good, length, UINT64_MAX, -ENOSPC, "SPA");
	assert_refused(linkmmu_pod_export(pod, 1, 1, &handle), -ENOENT, "buffer 1");

	assert_done(linkmmu_pod_alloc(pod, &good));
	assert_refused(linkmmu_pod_export(pod, 1, 0, &handle), -EINVAL, "right");
	assert_refused(linkmmu_pod_export(pod, 1, 9, &handle), -EOPNOTSUPP, "0x8");
	assert_done(linkmmu_pod_export(pod, 1, 1, &handle));
	assert_refused(linkmmu_pod_export(pod, 1, 1, &handle), -EEXIST, "already");

	assert_refused(linkmmu_pod_revoke(pod, 0, 1), -ENOENT, "buffer 0");
	assert_refused(linkmmu_pod_revoke(pod, 1, 0), -EINVAL, "step");
	assert_refused(linkmmu_pod_revoke(pod, 1, 513), -EOPNOTSUPP, "0x200");
	linkmmu_pod_destroy(pod);
}

static void test_bad_imports(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){}), *other = make_pod((struct shape){});
	struct linkmmu_buffer_handle foreign = export_buffer(other, OWNER, 1, 1).handle;
	struct linkmmu_import good = {
		.size = sizeof(good),
		.source = PEER,
		.handle = export_buffer(pod, OWNER, 1, 1).handle,
	};
	uint64_t damaged = good.handle.opaque[0] ^ 3;

	export_buffer(pod, OWNER, 1, 1);
	assert_breaks(linkmmu_pod_import(pod, &bad), good, reserved, 1, -EOPNOTSUPP, "reserved");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, source, POD_GPUS, -EINVAL, "GPU 4");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, source, OWNER, -EINVAL, "its own");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, handle, foreign, -ENOENT, "handle");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, handle.opaque[0], damaged, -ENOENT,
		      "handle");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, offset, 4096, -EINVAL, "multiple");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, offset, PAGE, -EINVAL, "leaves");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, length, UINT64_MAX, -EINVAL, "leaves");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, va, 4096, -EINVAL, "multiple");
	assert_breaks(linkmmu_pod_import(pod, &bad), good, va, -PAGE, -EOVERFLOW, "57 bits");
	assert_int_equal(counters_of(linkmmu_pod_mmu(pod, OWNER)).mapped_bytes, 0);

	assert_done(linkmmu_pod_import(pod, &good));
	assert_refused(linkmmu_pod_import(pod, &good), -EEXIST, "already");
	linkmmu_pod_destroy(other);
	linkmmu_pod_destroy(pod);
}

static void test_a_full_aperture_leaves_the_va_free(void **state)
{
	struct linkmmu_pod *pod = make_pod(
		(struct shape){ LINKMMU_LAYOUT_PER_SOURCE, .stride = 4096, .page_size = 4096 });
	struct linkmmu_import import = {
		.size = sizeof(import),
		.source = PEER,
		.handle = export_buffer(pod, OWNER, 8192, 1).handle,
		.va = PAGE,
	};

	assert_refused(linkmmu_pod_import(pod, &import), -ENOSPC, "the stride is 4096");
	import.length = 4096;
	assert_done(linkmmu_pod_import(pod, &import));
	linkmmu_pod_destroy(pod);
}

static void test_bad_accesses(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffer = export_buffer(pod, OWNER, 64, LINKMMU_RIGHTS_ALL);
	uint64_t va = import_part(pod, PEER, &buffer, 0, 0);
	struct linkmmu_access good = describe_access(PEER, LINKMMU_OP_SWAP, va, NULL, 8);

	assert_breaks(linkmmu_pod_access(pod, &bad), good, flags, 2, -EOPNOTSUPP, "flags");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, source, POD_GPUS, -EINVAL, "GPU 4");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, source, OTHER_PEER, -EFAULT, "nothing");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, station, 2, -EINVAL, "station");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, op, LINKMMU_OP_PREFETCH, -EOPNOTSUPP,
		      "5");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, length, 0, -EINVAL, "byte");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, length, 16, -EINVAL, "atomic");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, va, va + 4, -EINVAL, "atomic");
	assert_breaks(linkmmu_pod_access(pod, &bad), good, va, va | 1ULL << 57, -EFAULT, "nothing");
	good.op = LINKMMU_OP_WRITE;
	assert_breaks(linkmmu_pod_access(pod, &bad), good, length, UINT64_MAX, -EFAULT, "nothing");
	assert_int_equal(counters_of(linkmmu_pod_mmu(pod, OWNER)).requests, 0);
	assert_done(linkmmu_pod_access(pod, &good));
	linkmmu_pod_destroy(pod);
}

int run_refusal_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_bad_pods),
		cmocka_unit_test(test_a_longer_struct_needs_a_zero_tail),
		cmocka_unit_test(test_bad_buffers_and_exports),
		cmocka_unit_test(test_bad_imports),
		cmocka_unit_test(test_a_full_aperture_leaves_the_va_free),
		cmocka_unit_test(test_bad_accesses),
	};

	return cmocka_run_group_tests_name("refusals", tests, NULL, NULL);
}
