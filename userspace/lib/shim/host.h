/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel calls that the module's core makes, on top of libc. See kmod/linux/host.h. */
#ifndef LMMU_HOST_H
#define LMMU_HOST_H

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/types.h>
#include <time.h>

#include <linux/linkmmu.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

#define U32_MAX UINT32_MAX
#define U64_MAX (~0ULL)

#define __user
#define noinline __attribute__((__noinline__))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define READ_ONCE(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define WRITE_ONCE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#define EXPORT_SYMBOL_IF_KUNIT(symbol)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define offsetofend(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
#define array_index_nospec(index, size) (index)

/* Link MMUs in a process are nobody else's concern. */
#define lmmu_max_user_instances U32_MAX
#define get_random_u32() 0
#define lmmu_notify_fault(mmu, burst, done) ((void)0)
#define lmmu_warn_of_violation(mmu, violation) ((void)0)
#define lmmu_pmu_counts_bursts() false
#define lmmu_pmu_count_burst(mmu, burst, before) ((void)0)

/* No reason to wait for entropy after a boot. Before Linux 5.6 there is no choice. */
static inline void get_random_bytes(void *bytes, size_t size)
{
	if (getrandom(bytes, size, GRND_INSECURE) < 0)
		(void)!getrandom(bytes, size, 0);
}

#define PSEC_PER_NSEC 1000

static inline u64 ktime_get_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Arithmetic */

#define BIT(bit) (1UL << (bit))
#define BIT_ULL(bit) (1ULL << (bit))
#define BITS_PER_LONG (8 * sizeof(long))
#define BITS_TO_LONGS(bits) (((bits) + BITS_PER_LONG - 1) / BITS_PER_LONG)
#define BIT_WORD(bit) ((bit) / BITS_PER_LONG)
#define BIT_MASK(bit) BIT((bit) % BITS_PER_LONG)
#define IS_ALIGNED(value, size) (!((value) & ((size)-1)))
#define __ffs(value) __builtin_ctzl(value)
#define __ffs64(value) __builtin_ctzll(value)
#define order_base_2(value) ((value) > 1 ? 64 - __builtin_clzll((value)-1) : 0)
#define check_mul_overflow(a, b, product) __builtin_mul_overflow(a, b, product)

static inline u64 min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max(u64 a, u64 b)
{
	return a > b ? a : b;
}

#define min_t(type, a, b) ((type)min((type)(a), (type)(b)))
#define max_t(type, a, b) ((type)max((type)(a), (type)(b)))

static inline bool is_power_of_2(u64 value)
{
	return value && !(value & (value - 1));
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

#define div_u64 div64_u64
#define sort(base, count, size, compare, swap) qsort(base, count, size, compare)

static inline u64 div_u64_rem(u64 dividend, u32 divisor, u32 *remainder)
{
	*remainder = dividend % divisor;
	return dividend / divisor;
}

/* Memory */

#define kmalloc(size, flags) malloc(size)
#define kzalloc(size, flags) calloc(1, size)
#define kfree free
#define kvmalloc(size, flags) malloc(size)
#define kvzalloc(size, flags) calloc(1, size)
#define kvmalloc_array(count, size, flags) reallocarray(NULL, count, size)
#define kvcalloc(count, size, flags) calloc(count, size)
#define kvfree free

static inline void strscpy_pad(char *to, const char *from, size_t size)
{
	memset(to, 0, size);
	snprintf(to, size, "%s", from);
}

/* User copies return how many bytes were left. Of all bad pointers, only NULL can be told. */

#define u64_to_user_ptr(address) ((void *)(uintptr_t)(address))

static inline size_t copy_from_user(void *to, const void *from, size_t size)
{
	if (!from || !to)
		return size;

	/* Where gcc knows a bound for the size, it uses a string instruction that is slower. */
	if (!__builtin_constant_p(size))
		__asm__("" : "+r"(size));
	memcpy(to, from, size);
	return 0;
}

#define copy_to_user copy_from_user

static inline size_t clear_user(void *to, size_t size)
{
	memset(to, 0, size);
	return 0;
}

static inline int copy_struct_from_user(void *to, size_t size, const void *from, size_t user_size)
{
	if (!from)
		return -EFAULT;
	for (size_t i = size; i < user_size; i++)
		if (((const char *)from)[i])
			return -E2BIG;
	memset(to, 0, size);
	memcpy(to, from, min(size, user_size));
	return 0;
}

/* Lists */

struct list_head {
	struct list_head *next, *prev;
};

#define INIT_LIST_HEAD(head) (*(head) = (struct list_head){ head, head })
#define list_empty(head) ((head)->next == (head))
#define container_of(part, type, member) ((type *)((char *)(part)-offsetof(type, member)))
#define list_entry container_of
#define list_add_tail(node, head) list_add(node, (head)->prev)

static inline void list_add(struct list_head *node, struct list_head *prev)
{
	*node = (struct list_head){ prev->next, prev };
	node->next->prev = node;
	prev->next = node;
}

static inline void list_del_init(struct list_head *node)
{
	node->next->prev = node->prev;
	node->prev->next = node->next;
	INIT_LIST_HEAD(node);
}

/* Threads */

/* A process is preempted and killed without its help. */
#define cond_resched() ((void)0)
#define fatal_signal_pending(task) false

typedef struct {
	u32 counter;
} atomic_t;

typedef struct {
	u64 counter;
} atomic64_t;

#define atomic64_inc_return(atomic) __atomic_add_fetch(&(atomic)->counter, 1, __ATOMIC_RELAXED)
#define atomic_fetch_add(value, atomic) \
	__atomic_fetch_add(&(atomic)->counter, value, __ATOMIC_SEQ_CST)
#define atomic_xchg(atomic, value) __atomic_exchange_n(&(atomic)->counter, value, __ATOMIC_SEQ_CST)
#define atomic_cmpxchg(atomic, old, new) __sync_val_compare_and_swap(&(atomic)->counter, old, new)
#define atomic64_fetch_add atomic_fetch_add
#define atomic64_xchg atomic_xchg
#define atomic64_cmpxchg atomic_cmpxchg

/* The only waiter is poll(), on a descriptor that the backend makes when it is asked for. */
typedef struct {
	int eventfd;
} wait_queue_head_t;

static inline void init_waitqueue_head(wait_queue_head_t *queue)
{
	queue->eventfd = -1;
}

static inline void wake_up_interruptible(wait_queue_head_t *queue)
{
	if (queue->eventfd >= 0)
		eventfd_write(queue->eventfd, 1);
}

#endif /* LMMU_HOST_H */
