/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The generic netlink family. <linux/linkmmu_netlink.h> describes it. */
#ifndef LMMU_GENL_H
#define LMMU_GENL_H

#include "instance.h"

int lmmu_genl_register(void);
void lmmu_genl_unregister(void);

/* A notification that cannot be sent leaves a gap in the sequence. */
void lmmu_genl_notify_open(struct lmmu_instance *instance);
void lmmu_genl_notify_close(struct lmmu_instance *instance);

#endif /* LMMU_GENL_H */
