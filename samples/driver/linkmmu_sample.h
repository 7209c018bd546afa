/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The ioctls of /dev/linkmmu_sample. Each open file drives one GPU's Link MMU. */
#ifndef LINKMMU_SAMPLE_H
#define LINKMMU_SAMPLE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SAMPLE_DEVICE "/dev/linkmmu_sample"

/* The size of a buffer. */
#define SAMPLE_BYTES 4096

struct sample_export {
	__aligned_u64 handle[2]; /* out */
	__aligned_u64 buffer; /* out */
};

struct sample_import {
	__aligned_u64 handle[2];
	__aligned_u64 import_id; /* out, for struct linkmmu_submit */
	__aligned_u64 npa; /* out */
	__u32 source;
	__u32 reserved;
};

/* What the owner sees in a buffer. */
struct sample_read {
	__aligned_u64 buffer;
	__aligned_u64 data; /* points to SAMPLE_BYTES */
};

/* BIND comes first, and takes a descriptor of /dev/linkmmu. REVOKE takes a buffer's number. */
#define SAMPLE_BIND _IOW(0xBD, 0xf0, __s32)
#define SAMPLE_EXPORT _IOR(0xBD, 0xf1, struct sample_export)
#define SAMPLE_IMPORT _IOWR(0xBD, 0xf2, struct sample_import)
#define SAMPLE_REVOKE _IOW(0xBD, 0xf3, __u64)
#define SAMPLE_READ _IOW(0xBD, 0xf4, struct sample_read)

#endif /* LINKMMU_SAMPLE_H */
