/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The one way into a Link MMU, for the device and for the library's local backend. */
#ifndef LMMU_DISPATCH_H
#define LMMU_DISPATCH_H

#include "ioctl/call.h"

long lmmu_dispatch(struct lmmu *mmu, struct lmmu_caller caller, unsigned int number,
		   void __user *args);

struct lmmu_command {
	unsigned int number;
	u32 size;
	u32 first_size;
	enum lmmu_role role; /* the least that may give it */
	enum linkmmu_reason (*handler)(struct lmmu *mmu, struct lmmu_call *call);
};

/* @last_field is that of the layout that was first released. */
#define LMMU_COMMAND(number, role, handler, type, last_field)                                \
	{                                                                                    \
		LINKMMU_##number, sizeof(struct linkmmu_##type),                             \
			offsetofend(struct linkmmu_##type, last_field), LMMU_##role, handler \
	}

/* The whole of an ioctl, for a @call that has its caller and its pointer. */
long lmmu_run_ioctl(struct lmmu *mmu, const struct lmmu_command *command, struct lmmu_call *call);

/* A driver's command, whose arguments are in @call. */
enum linkmmu_reason lmmu_run_for_driver(struct lmmu *mmu, unsigned int number,
					struct lmmu_call *call);

#endif /* LMMU_DISPATCH_H */
