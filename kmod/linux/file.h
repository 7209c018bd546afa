/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef LMMU_FILE_H
#define LMMU_FILE_H

#include <linux/miscdevice.h>

extern struct miscdevice lmmu_device;

/* Holds the Link MMU that @fd owns, or gives an ERR_PTR(). */
struct lmmu_instance *lmmu_hold_by_fd(int fd);

#endif /* LMMU_FILE_H */
