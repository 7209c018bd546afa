/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef LMMU_FILE_H
#define LMMU_FILE_H

#include <linux/miscdevice.h>

extern struct miscdevice lmmu_device;

#endif /* LMMU_FILE_H */
