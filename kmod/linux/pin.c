// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Long-term pins of user memory, and references to a driver's pages.
 *
 * A pin holds, and pays for, each of the host's pages that it touches. The payer is recorded
 * with the pin and refunded at the end, since the last close may come from another process.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/user.h>

#include "core/pin.h"

static_assert(IS_ENABLED(CONFIG_NET), "user_struct.locked_vm needs CONFIG_NET");

/* Between batches a pin yields, and can be killed. */
#define BATCH_PAGES 512UL

struct lmmu_pin {
	struct mm_struct *mm; /* NULL for a driver's pages */
	struct user_struct *payer; /* NULL with CAP_IPC_LOCK */
	unsigned long offset; /* into the first page */
	unsigned long charged;
	unsigned long pinned;
	struct page *pages[];
};

/* The user pays, not the process, so that a fork gains nothing. */
static bool charge(struct user_struct *user, unsigned long pages)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	long locked = atomic_long_read(&user->locked_vm);

	do {
		if (locked + pages > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(&user->locked_vm, &locked, locked + pages));
	get_uid(user);
	return true;
}

static void refund(struct user_struct *payer, unsigned long pages)
{
	if (!payer)
		return;
	atomic_long_sub(pages, &payer->locked_vm);
	free_uid(payer);
}

static enum linkmmu_reason pin_pages(struct lmmu_pin *pin, unsigned long address)
{
	while (pin->pinned < pin->charged) {
		int pinned = pin_user_pages_fast(address + pin->pinned * PAGE_SIZE,
						 min(pin->charged - pin->pinned, BATCH_PAGES),
						 FOLL_WRITE | FOLL_LONGTERM,
						 pin->pages + pin->pinned);

		if (pinned > 0)
			pin->pinned += pinned;
		if (fatal_signal_pending(current))
			return LINKMMU_ERR_KILLED;
		if (pinned <= 0)
			return pinned == -ENOMEM ? LINKMMU_ERR_NO_MEMORY : LINKMMU_ERR_UNPINNABLE;
		cond_resched();
	}
	return LINKMMU_OK;
}

static enum linkmmu_reason pin_users(u64 address, u64 length, struct lmmu_pin **created)
{
	unsigned long offset = offset_in_page(address), pages = PFN_UP(offset + length);
	struct user_struct *payer = capable(CAP_IPC_LOCK) ? NULL : current_user();
	enum linkmmu_reason reason;
	struct lmmu_pin *pin;

	/*
	 * pin_user_pages_fast() drops a tag in the top byte from any address. A copy does
	 * so only for a task that has asked for tags, and a pin follows the same rule.
	 */
	if (!access_ok(u64_to_user_ptr(address), length))
		return LINKMMU_ERR_UNPINNABLE;
	if (payer && !charge(payer, pages))
		return LINKMMU_ERR_MEMLOCK;
	pin = kvmalloc(struct_size(pin, pages, pages), LMMU_GFP);
	if (!pin) {
		refund(payer, pages);
		return LINKMMU_ERR_NO_MEMORY;
	}
	*pin = (struct lmmu_pin){
		.mm = current->mm, .payer = payer, .offset = offset, .charged = pages
	};
	mmgrab(pin->mm);
	atomic64_add(pages, &pin->mm->pinned_vm);

	reason = pin_pages(pin, address - offset);
	if (reason)
		lmmu_pin_destroy(pin);
	else
		*created = pin;
	return reason;
}

/* With these references, a driver that frees too early corrupts its buffers but not the kernel. */
static enum linkmmu_reason hold_drivers(struct page *const *pages, u64 count,
					struct lmmu_pin **created)
{
	struct lmmu_pin *pin = kvzalloc(struct_size(pin, pages, count), LMMU_GFP);

	if (!pin)
		return LINKMMU_ERR_NO_MEMORY;
	while (pin->pinned < count) {
		struct page *page = pages[pin->pinned];

		if (!page || !page_count(page) || folio_test_slab(page_folio(page))) {
			lmmu_pin_destroy(pin);
			return LINKMMU_ERR_UNPINNABLE;
		}
		get_page(page);
		pin->pages[pin->pinned++] = page;
		cond_resched();
	}
	*created = pin;
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_pin_create(struct lmmu_pin_source source, u64 length,
				    struct lmmu_pin **pin)
{
	return source.pages ? hold_drivers(source.pages, length >> PAGE_SHIFT, pin) :
			      pin_users(source.address, length, pin);
}

static void unpin_users(struct lmmu_pin *pin)
{
	for (unsigned long done = 0; done < pin->pinned; done += BATCH_PAGES) {
		unpin_user_pages_dirty_lock(pin->pages + done, min(pin->pinned - done, BATCH_PAGES),
					    true);
		cond_resched();
	}
	atomic64_sub(pin->charged, &pin->mm->pinned_vm);
	mmdrop(pin->mm);
	refund(pin->payer, pin->charged);
}

static void put_drivers(struct lmmu_pin *pin)
{
	while (pin->pinned) {
		put_page(pin->pages[--pin->pinned]);
		cond_resched();
	}
}

void lmmu_pin_destroy(struct lmmu_pin *pin)
{
	if (pin->mm)
		unpin_users(pin);
	else
		put_drivers(pin);
	kvfree(pin);
}

void *lmmu_pin_map(struct lmmu_pin *pin, u64 offset)
{
	offset += pin->offset;
	return kmap_local_page(pin->pages[offset >> PAGE_SHIFT]) + offset_in_page(offset);
}

void lmmu_pin_unmap(void *bytes)
{
	kunmap_local(bytes);
}
