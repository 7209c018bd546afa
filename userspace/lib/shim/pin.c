// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* In a process, memory needs no pinning: a pin is the address of its first byte. */
#include "core/pin.h"

enum linkmmu_reason lmmu_pin_create(struct lmmu_pin_source source, u64 length,
				    struct lmmu_pin **pin)
{
	*pin = u64_to_user_ptr(source.address);
	return *pin ? LINKMMU_OK : LINKMMU_ERR_UNPINNABLE;
}

void lmmu_pin_destroy(struct lmmu_pin *pin)
{
}

void *lmmu_pin_map(struct lmmu_pin *pin, u64 offset)
{
	return (char *)pin + offset;
}

void lmmu_pin_unmap(void *bytes)
{
}
